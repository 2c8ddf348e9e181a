#!/usr/bin/env bash
# Runs the tests. The feedback file is there afterwards unless they passed.
<% include "prelude" %>

<% include "suite" %>

<% set review_is_next = not it.package or it.package.number == it.package.total %>
run_suite
<%- if it.tested %> --tested<% endif %>
<%- if not it.hasRun %> --start=<%= it.retainedBase %><% endif %>
<%- if review_is_next and (it.pendingCode or not it.hasEvidence) %> --evidence<% endif %>

# Last, since any change but the feedback's stands for a pass.
<% for role in ["comments", "gaps", "blocked", "review"] if it.exists(it.steering[role]) %>
rm -f -- <%= it.steering[role] | quote %>
<% endfor %>
