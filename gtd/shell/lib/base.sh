# shellcheck shell=bash
# Tells a driver which step failed, and stops.
fail() { # step, exit code, message
  failed_step=$1
  [ -z "$3" ] || printf 'gtd: %s\n' "$3" >&2
  exit "$2"
}

on_exit() {
  local code=$?
  set +e
  [ -z "$scratch" ] || rm -f -- "$scratch".*
  if [ "$code" -ne 0 ]; then
    [ -z "$undo" ] || "$undo"
    [ -z "${GTD_FAILURE_FILE:-}" ] || printf '%s\n' "$failed_step" >"$GTD_FAILURE_FILE"
  fi
  exit "$code"
}

failed_step=git scratch='' undo=''
trap on_exit EXIT
trap 'exit 130' INT
trap 'exit 143' TERM HUP
