# shellcheck shell=bash
# needs: paths
# Changes the tree without touching the real index.
edit_tree() { # a command that changes the index
  make_scratch
  tree=$(
    export GIT_INDEX_FILE="$scratch/index"
    git -c core.splitIndex=false -c index.sparse=false read-tree --no-sparse-checkout "$tree" &&
      "$@" &&
      git write-tree
  )
}

reset_paths() { # commit, paths
  printf '%s\0' "${@:2}" | git --literal-pathspecs reset -q --no-refresh "$1" --pathspec-from-file=- --pathspec-file-nul
}
