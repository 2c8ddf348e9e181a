#!/usr/bin/env bash
# Runs the tests. The feedback file is there afterwards unless they passed.
<% include "prelude" %>

<% include "suite" %>

run_suite
# Last, since any change but the feedback's stands for a pass.
for spent in <%= it.vars.reviewRawFile | quote %> <%= it.vars.specFeedbackFile | quote %>; do
  [ ! -e "$spent" ] || rm -f -- "$spent"
done
