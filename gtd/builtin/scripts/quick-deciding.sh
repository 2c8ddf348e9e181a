#!/usr/bin/env bash
# Removes the review. It leaves the raw review for a comment, and the feedback if signed-off code fails the tests.
<% include "prelude" %>

<% if it.reviewHasComment %>
<% include "comment" %>
rm -f -- <%= it.file | quote %> <%= it.vars.replyFile | quote %>
<% else %>
<% include "retest" %>
message=<%= it.vars.commitMsgFile | quote %>
rm -f -- <%= it.file | quote %>
# This stands for the sign-off. The squash leaves the file out, wherever it lies.
if [[ -f $message && $(<"$message") == *[![:space:]]* ]]; then echo >>"$message"; fi
<% endif %>
