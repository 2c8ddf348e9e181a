#!/usr/bin/env bash
# Writes the guide, unless the commit message is missing.
<% include "prelude" %>

<% include "listing" %>

message=<%= it.vars.commitMsgFile | quote %>
if [[ -f $message && $(<"$message") == *[![:space:]]* ]]; then write_guide; fi
