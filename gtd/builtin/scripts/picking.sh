#!/usr/bin/env bash
# Names the first package, in path order, in the next file; with none left, there is no next file.
<% include "prelude" %>

next=<%= it.vars.nextFile | quote %>
<% if it.queue %>
package=<%= it.queue[0] | quote %>

<% include "sweep" %>

if [ -f "$next" ] && [ "$(<"$next")" = "$package" ]; then
  # No change would stand for an empty queue.
  echo >>"$next"
else
  write "$next" "$package"
fi
<% set spent = ["requirements", "plan", "questions", "comments", "blocked"] %>
sweep <%= it.retainedBase | quote %> <%= it.steering.notes | quote %>
<%- for role in spent %> <%= it.steering[role] | quote %><% endfor %>

<%# Among gtd's own files, one that an earlier process left in history is just as spent. %>
<% for role in spent if it.steering[role].startswith(it.stateDir ~ "/") and it.exists(it.steering[role]) %>
rm -f -- <%= it.steering[role] | quote %>
<% endfor %>
<% else %>
queue=<%= it.vars.packagesDir | quote %>

<% if it.tested and not it.hasEvidence %>
<%= it.checks %> evidence --tip="$current"
<% endif %>
[ ! -e "$next" ] || rm -f -- "$next"
[ ! -d "$queue" ] || find "./$queue" -type d -empty -delete
<% endif %>
