test_command=<%= it.vars.testCommand | quote %>
feedback=<%= it.vars.feedbackFile | quote %>
# With the report around them, these stay under 64 KiB.
head_bytes=20000
tail_bytes=40000
cut_short="The run was cut short: it was killed, or it timed out."

<% include "utf8" %>

# Copies its input as plain text with no secrets; $1 is the end, if any, at which it was cut: "start" or "end".
masked() {
  LC_ALL=C tr -d '\000' | LC_ALL=C awk -v cut="${1-}" '
    function remember(value, lines, n, i) {
      # Line by line, as test runners indent what they quote. Hiding a "1" or a "yes" would only garble the output.
      for (n = split(value, lines, /[\r\n]/); n > 0; n--) {
        if (length(lines[n]) < 4) continue
        for (i = ++count; i > 1 && length(secrets[i - 1]) < length(lines[n]); i--) secrets[i] = secrets[i - 1]
        secrets[i] = lines[n]
      }
    }
    function without(text, secret, done, at) {
      while ((at = index(text, secret)) > 0) {
        done = done substr(text, 1, at - 1) "***"
        text = substr(text, at + length(secret))
      }
      return done text
    }
    BEGIN { for (name in ENVIRON) if (toupper(name) ~ /_(TOKEN|KEY|SECRET)$|PASSWORD/) remember(ENVIRON[name]) }
    { text = text (NR > 1 ? "\n" : "") $0 }
    END {
      gsub("\033\\[[0-9;?]*[A-Za-z]", "", text)
      gsub("[\001-\010\013\014\016-\037\177]", "", text)
      for (i = 1; i <= count; i++) text = without(text, secrets[i])
      # A secret that the cut went through is not recognised, but what is left of it is shorter than the longest.
      if (cut == "start") text = substr(text, length(secrets[1]) + 1)
      if (cut == "end") text = substr(text, 1, length(text) - length(secrets[1]))
      gsub("\r\n?", "\n", text)
      print text
    }' | utf8
}

excerpt() {
  local size
  size=$(wc -c <"$1")
  if ((size <= head_bytes + tail_bytes)); then
    masked <"$1"
  else
    head -c "$head_bytes" <"$1" | masked end
    printf '\n[... about %d bytes left out ...]\n\n' $((size - head_bytes - tail_bytes))
    tail -c "$tail_bytes" <"$1" | masked start
  fi
}

# The commit makes a repeated failure a change all the same.
fail() {
  write "$feedback" "# The tests did not pass" "" "At commit $current. $1"
}

# Prints the command's exit status as soon as it has one, and ends once all of its output is in the file $1.
record() {
  exec 3>&1 2>/dev/null
  set +e
  # Through a pipe, since a test that writes to /dev/stderr would truncate a file.
  { bash -c -- "$test_command" </dev/null 2>&1 3>&-; echo "$?" >&3; } | cat >"$1"
}

run_suite() {
  local log status verdict output='' has_words=$'(^|\n)[[:space:]]*[^#[:space:]]'
  if ! [[ $test_command =~ $has_words ]]; then
    fail "The test command is empty. Set vars.testCommand in .gtdrc."
    return
  fi
  fail "$cut_short"
  # Once more on the way out, in case the tests cleaned the tree.
  trap 'fail "$cut_short"; exit 1' HUP INT TERM
  log=$(git rev-parse --git-path gtd-check.log)
  # A server that the tests left running may never let go of the pipe.
  { read -r status || status=unknown; read -r -t 2 _ || true; } < <(record "$log")
  trap - HUP INT TERM
  if [ "$status" = 0 ]; then
    rm -f -- "$log" "$feedback"
    return
  fi
  verdict="The test command exited with status $status"
  [ "$status" != 127 ] || verdict+=", which means that a command was not found (see vars.testCommand in .gtdrc)"
  [ -s "$log" ] || verdict+=" and printed no output"
  ((${#test_command} > 500)) || output=$(printf '$ %s\n' "$test_command" | masked)$'\n'
  fail "$verdict."$'\n\n'"$output$(excerpt "$log")"
  rm -f -- "$log"
  cat <"$feedback"
}
