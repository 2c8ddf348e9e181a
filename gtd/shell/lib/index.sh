# shellcheck shell=bash
# needs: expect
# Runs a command that may be repeated, waiting while another program holds the index. Git has no timeout for that
# lock, and not every command says that it was the cause.
with_index() {
  local lock="${GIT_INDEX_FILE:-$git_dir/index}.lock" waits=100 tries=3
  while :; do
    while [ -e "$lock" ] && [ "$waits" -gt 0 ]; do
      waits=$((waits - 1))
      sleep 0.1
    done
    [ "$tries" -gt 0 ] || break
    tries=$((tries - 1))
    "$@" 2>/dev/null && return
  done
  "$@"
}
