#!/usr/bin/env bash
# Removes the review, and leaves the raw review in its place if there was a comment.
<% include "prelude" %>

<% include "sweep" %>

<% include "leftovers" %>
review=<%= it.file | quote %>
steering=("${leftovers[@]}" "$review" <%= it.stateDir | quote %>)

# The landing would commit them, and no test or review need follow.
edits=$(git --no-optional-locks status --porcelain -unormal --ignore-submodules=dirty -- . \
  "${steering[@]/#/:(exclude,literal)}" ':(exclude,glob)**/.DS_Store' ':(exclude,glob)**/Thumbs.db')
if [ -n "$edits" ]; then
  printf '%s\n' "gtd: these edits came after the review; set them aside with 'git stash -u' until the squash:" "$edits" >&2
  exit 1
fi

sweep <%= it.retainedBase | quote %> "${leftovers[@]}" <%= it.vars.commitMsgFile | quote %>
<% if it.reviewHasComment %>
<% include "comment" %>
<% endif %>
# Last, since by itself it stands for a sign-off.
rm -f -- "$review"
