# shellcheck shell=bash
# Without --no-deref, deleting a symbolic ref would delete the branch that it names.
move_refs() { # reason, commands of update-ref
  local reason=$1
  shift
  printf '%s\n' "$@" | git update-ref -m "$reason" --create-reflog --no-deref --stdin
}
