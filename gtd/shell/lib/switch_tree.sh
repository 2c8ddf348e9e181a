# shellcheck shell=bash
# needs: index
switch_tree() { # arguments of read-tree
  # Git would take a file that was only touched for one that was edited.
  git update-index -q --ignore-submodules --refresh && git read-tree -m -u "$@"
}
