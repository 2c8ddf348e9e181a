# shellcheck shell=bash
# needs: paths
stage_all() { # litter
  with_index git add --all --sparse
  [ $# -eq 0 ] || with_index update_index --force-remove "$@"
  tree=$(with_index git write-tree)
}
