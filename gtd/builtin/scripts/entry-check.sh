#!/usr/bin/env bash
# Runs the tests. The feedback file is there afterwards unless they passed.
<% include "prelude" %>

<% include "suite" %>

<%# The review of a branch has work to gather evidence on from the start. %>
run_suite<%= " --evidence" if it.startCommit != it.retainedBase else "" %>
