# shellcheck shell=bash
delete_transcript() { # path
  rm -f -- "$1"
  rmdir -- "${1%/*}" 2>/dev/null || true
}
