# shellcheck shell=bash
# Without --no-deref, deleting a symbolic ref would delete the branch that it names.
move_refs() { # reason, commands of update-ref
  # As in git's own scripts, the reflog says on whose behalf a ref moved.
  local reason=${GIT_REFLOG_ACTION:+$GIT_REFLOG_ACTION: }$1
  shift
  printf '%s\n' "$@" | git update-ref -m "$reason" --create-reflog --no-deref --stdin
}
