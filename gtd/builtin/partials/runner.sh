# Runs $test_command, with any options for the runner. The file $feedback is there afterwards unless it passed.
# shellcheck disable=SC2120
run_suite() {
  local status=0
  # So that bash waits while a runner that was told to stop writes its last feedback.
  trap : HUP INT TERM
  <%= it.checks %> suite --tip="$current" --command="$test_command" --feedback="$feedback" "$@" \
<% for _, path in it.steering | items %>
    --steering=<%= path | quote %> \
<% endfor %>
    --steering=<%= it.stateDir | quote %> || status=$?
  trap - HUP INT TERM
  return "$status"
}
