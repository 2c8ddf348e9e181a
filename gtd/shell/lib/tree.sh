# shellcheck shell=bash
# needs: paths
# Changes the tree without touching the real index.
edit_tree() { # option of update-index, paths
  make_scratch
  tree=$(
    export GIT_INDEX_FILE="$scratch/index"
    git -c core.splitIndex=false -c index.sparse=false read-tree --no-sparse-checkout "$tree" &&
      update_index "$@" &&
      git write-tree
  )
}
