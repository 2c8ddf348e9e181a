# shellcheck shell=bash
# needs: base
# Whether one of the two settings that scripts care about is on. Git is asked once.
is_on() {
  local after
  if [ "$settings" = unread ]; then
    settings=$(git config --bool --get-regexp '^(commit\.gpgsign|core\.sparsecheckout)$') || [ $? -eq 1 ] || exit
  fi
  after=${settings##*"$1 "}
  [ "$after" != "$settings" ] && [ "${after:0:4}" = true ]
}
