# shellcheck shell=bash
# needs: index
switch_tree() { # arguments of read-tree
  # In a sparse checkout, what the turns made outside the cone is to stay in sight.
  # Git would take a file that was only touched for one that was edited.
  git update-index -q --ignore-submodules --refresh && git read-tree --no-sparse-checkout -m -u "$@"
}
