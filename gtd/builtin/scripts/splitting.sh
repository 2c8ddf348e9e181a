#!/usr/bin/env bash
# Makes a file in the queue of each package in the plan.
<% include "prelude" %>

<% for package in it.packagesIn(it.file) %>
write <%= (it.steering.queue ~ "/" ~ package.name) | quote %> <%= package.text | quote %>
<% endfor %>
