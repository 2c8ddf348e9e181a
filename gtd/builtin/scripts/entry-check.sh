#!/usr/bin/env bash
# Runs the tests. The feedback file is there afterwards unless they passed.
<% include "prelude" %>

<% include "suite" %>

run_suite
