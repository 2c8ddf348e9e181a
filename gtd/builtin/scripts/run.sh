test_command=<%= it.command | quote %>
feedback=<%= it.file | quote %>
run_suite
