# shellcheck shell=bash
# needs: expect
write_file() { # path, text, hash of what it holds now
  local draft="$git_dir/gtd-draft"
  [ ! -e "$1" ] || [ "$(git hash-object --no-filters -- "$1")" = "$3" ] || stale 'a steering file was edited'
  printf '%s' "$2" >"$draft"
  case $1 in */*) mkdir -p -- "${1%/*}" ;; esac
  mv -f -- "$draft" "$1"
}
