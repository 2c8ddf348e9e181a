#!/usr/bin/env bash
# Removes the review. It leaves the raw review for a comment, and the feedback if signed-off code fails the tests.
<% include "prelude" %>

<% include "sweep" %>

<% set squashes_now = not it.reviewHasComment and it.tested and it.written(it.vars.commitMsgFile) %>
<% if it.pendingCode and not squashes_now %>
# The landing would commit them as part of the work.
printf '%s\n' "gtd: these edits came after the review; set them aside with 'git stash -u', and run again:" \
  <%= it.pendingCode[:20] | map("quote") | join(" ") %> >&2
exit 1
<% else %>
sweep <%= it.retainedBase | quote %>
<%- for role, path in it.steering | items if role != "review" and (role != "message" or not it.written(path)) %> <%= path | quote %><% endfor %>

<% if it.reviewHasComment %>
<% include "comment" %>
<% else %>
<% include "retest" %>
<% endif %>
# Last, since by itself it stands for a sign-off.
rm -f -- <%= it.file | quote %>
<% endif %>
