# shellcheck shell=bash
# needs: index refs
# The ref is named for the content, so that saving the same again adds none.
save_index() { # folder of refs, parent
  local staged saved
  staged=$(with_index git write-tree)
  saved=$(git -c user.name=gtd -c user.email=gtd commit-tree --no-gpg-sign -p "$2" -m 'Staged changes, saved by gtd' "$staged")
  move_refs 'gtd: save the index' "update $1/$2/${staged:0:12} ${saved:?}"
}
