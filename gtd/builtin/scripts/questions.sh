#!/usr/bin/env bash
# Lists the questions that this phase has left open. The list is there afterwards only if there are any.
<% include "prelude" %>

questions=<%= it.vars.questionsFile | quote %>
<% set titles = it.openQuestions(it.file) %>
<% if titles %>
# The commit makes the same questions a change all the same.
write "$questions" "# Open questions" "" "At commit $current. Answer them in "<%= it.file | quote %>. "" \
  <%= ("- " ~ titles | join("\n- ")) | quote %>
<% else %>
[ ! -e "$questions" ] || rm -f -- "$questions"
<% endif %>
