# shellcheck shell=bash
# Tells a driver which step failed, and stops.
fail() { # step, exit code, message
  failed_step=$1
  [ -z "$3" ] || printf 'gtd: %s\n' "$3" >&2
  exit "$2"
}

# Sets scratch to a directory outside the repository, which lasts as long as the script.
make_scratch() {
  [ -n "$scratch" ] || scratch=$(mktemp -d "${TMPDIR:-/tmp}/gtd-XXXXXX")
}

on_exit() {
  local code=$?
  set +e
  [ -z "$scratch" ] || rm -rf -- "$scratch"
  if [ "$code" -ne 0 ]; then
    [ -z "$undo" ] || "$undo"
    [ -z "${GTD_FAILURE_FILE:-}" ] || printf '%s\n' "$failed_step" >"$GTD_FAILURE_FILE"
  fi
  exit "$code"
}

failed_step=git scratch='' undo='' settings=unread
# Inherited, these would change what a path given to git means.
unset GIT_LITERAL_PATHSPECS GIT_GLOB_PATHSPECS GIT_NOGLOB_PATHSPECS GIT_ICASE_PATHSPECS
trap on_exit EXIT
trap 'exit 130' INT
trap 'exit 143' TERM HUP
