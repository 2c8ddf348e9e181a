#!/usr/bin/env bash
# Drives gtd until a person is needed. With --accept, "no change" answers the gate that was last shown.
set -euo pipefail
accept=${1:-}
get() { jq -j "$1 // empty" <<<"$json"; }
stop() { printf '%s\n' "$1" >&2; exit 1; }

agent() { # the prompt is on stdin; put any agent CLI here
  local session=(--session-id "$(get .session.id)")
  [ "$resume" != true ] || session[0]=--resume
  claude -p "${session[@]}" --permission-mode acceptEdits \
    --allowedTools "Bash(git diff *),Bash(git show *),Bash(git log *),Bash(rm .gtd/*)" >>"$log" 2>&1
}
ask() { # `resume` is a hint, so a refused session is tried the other way
  : >"$log"
  if ! agent <<<"$1"; then
    grep -qE 'already in use|No conversation found' "$log" || stop "the agent failed: see $log"
    if [ "$resume" = true ]; then resume=false; else resume=true; fi
    agent <<<"$1" || stop "the agent failed: see $log"
  fi
  resume=true
}

for _ in {1..200}; do
  json=$(gtd next --json)
  log=$(get .log)
  case $(get .kind) in
    stalled) stop "$(get .content)" ;;
    message) [ "$accept" = --accept ] || { get .content; exit; } ;;
    script)
      bash <(get .content) </dev/null >>"$log" 2>&1 ||
        [[ $? -lt 126 && $(gtd status --json | jq '.changes | length') -gt 0 ]] || stop "the script failed: see $log" ;;
    prompt)
      resume=$(get .session.resume) mends=0
      ask "$(get .content)"
      until findings=$(get .validate | bash 2>&1); do
        [ $((mends += 1)) -le 3 ] || stop "$findings"
        ask "$findings"
      done ;;
  esac
  accept=
  json=$(gtd land --json) || [ $? -eq 3 ]
  get .script | bash
  # A landing whose subject is not a turn's was the squash.
  [[ $(get .settled) != true && $(get .subject) =~ ^(gtd\(|$) ]] || exit 0
done
stop "stopped after 200 beats"
