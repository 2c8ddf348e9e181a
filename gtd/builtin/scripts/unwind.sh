#!/usr/bin/env bash
# Takes the sketch out of the tree. It stays in history, where the planner reads it.
<% include "prelude" %>

<% include "revert" %>

feedback=<%= it.vars.feedbackFile | quote %>

block() {
  write "$feedback" "# The sketch is still in the tree" "" "At commit $current. $1"
}

block "The unwind was cut short."
if errors=$(revert "$current" <%= it.retainedBase | quote %> ":(exclude,literal)$feedback" 2>&1); then
  rm -f -- "$feedback"
else
  block "Git would not revert it:"$'\n\n'"$(LC_ALL=C tr -c '\n -~' '?' <<<"${errors:0:15000}")"
fi
