#!/usr/bin/env bash
# Removes the review, and leaves the raw review for a comment or a changed commit message file for a sign-off.
<% include "prelude" %>

review=<%= it.file | quote %>
<% if it.reviewHasComment %>
<% include "comment" %>
rm -f -- "$review"
<% else %>
message=<%= it.vars.commitMsgFile | quote %>
rm -f -- "$review"
# The squash leaves the file out, wherever it lies, once it has a pending change.
if [[ -f $message && $(<"$message") == *[![:space:]]* ]]; then echo >>"$message"; fi
<% endif %>
