#!/usr/bin/env bash
# Takes the reviewer's code edits out of the tree. They stay in history, where the planner reads them.
<% include "prelude" %>

<% include "revert" %>

<% include "sweep" %>

round=<%= it.reviewBase | quote %>
todo=<%= it.vars.todoFile | quote %>
kept=(
  <%= it.stateDir | quote %>
  <%= it.vars.reviewFile | quote %>
  "$todo"
)

# If these fail, the landing is refused, and says which paths are left and how to revert them.
revert "$round" "$round^" "${kept[@]/#/:(exclude,literal)}" || true
sweep "$round^" "$todo" || true
