#!/usr/bin/env bash
# Takes the finished package off the queue.
<% include "prelude" %>

rm -f -- <%= it.vars.nextFile | quote %> <%= it.vars.satisfiedFile | quote %> <%= it.vars.specFeedbackFile | quote %>
<% if it.package %>
rm -f -- <%= it.package.path | quote %>
<% endif %>
