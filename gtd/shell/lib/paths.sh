# shellcheck shell=bash
# needs: index
# Paths reach git on stdin, where there is no limit to their number.
update_index() { # option, paths
  local option=$1
  shift
  printf '%s\0' "$@" | git update-index --add --replace "$option" -z --stdin
}
