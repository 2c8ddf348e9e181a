set -euo pipefail
# A driver lands what a failed script left, and often no change means "go on". It never lands a killed one that way.
trap '[ $? -eq 0 ] || kill -TERM $$' EXIT

current=<%= it.currentCommit | quote %>

[ -e .git ] || cd "$(git rev-parse --show-toplevel)"
if [ "$(git rev-parse --verify HEAD)" != "$current" ]; then
  echo "gtd: the repository has moved since this script was printed; run 'gtd next' again" >&2
  exit 1
fi

# Writes each argument after the first as a line of the file that the first names.
write() {
  [[ $1 != */* || -d ${1%/*} ]] || mkdir -p -- "${1%/*}"
  [ ! -L "$1" ] || rm -f -- "$1"
  printf '%s\n' "${@:2}" >"$1"
}
