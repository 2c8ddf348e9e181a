#!/usr/bin/env bash
# Writes the guide for another round of review.
<% include "prelude" %>

<% include "listing" %>

write_guide
