<% if not it.tested %>
# The code is not what was tested, as after a rebase.
<% include "suite" %>

run_suite
<% endif %>
