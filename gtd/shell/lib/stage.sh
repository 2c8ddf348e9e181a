# shellcheck shell=bash disable=SC2154
# needs: index
stage_all() {
  with_index git add --all --sparse -- "${no_litter[@]}"
}

take_index() {
  tree=$(with_index git write-tree)
}
