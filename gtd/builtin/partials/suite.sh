test_command=<%= it.vars.testCommand | quote %>
feedback=<%= it.vars.feedbackFile | quote %>

<% include "runner" %>
