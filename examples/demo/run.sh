#!/usr/bin/env bash
# Takes the project beside this file from a sketch to one commit. It needs gtd and pytest on PATH.
set -euo pipefail
demo=$(cd "$(dirname "$0")" && pwd)

say() {
  printf '\n== %s\n\n' "$1"
}

expect_state() {
  local status
  status=$(gtd status)
  [[ $status == "State: $1"$'\n'* ]] && return
  printf 'The demo should rest at %s, but:\n%s\n' "$1" "$status" >&2
  exit 1
}

# Your own settings for git and gtd have no say, and none are needed.
unset "${!GIT_@}" "${!GTD_@}" XDG_CONFIG_HOME
HOME=$(mktemp -d "${TMPDIR:-/tmp}/gtd-demo.XXXXXX")
export HOME GIT_CONFIG_NOSYSTEM=1 GIT_PAGER=cat PYTEST_DISABLE_PLUGIN_AUTOLOAD=1
cp -R "$demo/project" "$HOME/bill"
cd "$HOME/bill"
git init -q -b main
git config user.name Demo
git config user.email demo@example.invalid
git add -A
git commit -q -m "feat: add up a bill"
base=$(git rev-parse HEAD)
remark="Put the test back, and fix the code"

printf -v GTD_LOOP_AGENT_CMD 'bash %q' "$demo/agent.sh"
export GTD_LOOP_AGENT_CMD

echo "gtd, git and the tests are real. No model is called: the agent and the reviewer are scripts in examples/demo."

say 'A sketch: gtd-loop "Let people split the bill"'
gtd-loop "Let people split the bill"
expect_state design.gate.answer

say "The reviewer ticks an answer"
bash "$demo/reviewer.sh" answer

say "gtd-loop: the agent's first try fails its test, so it loosens the test. The review says so"
gtd-loop
expect_state build.review.await-review
if [[ $(gtd status --json) != *'"kind":"fix-changed-tests"'* ]]; then
  echo "The evidence should name the loosened test, and does not." >&2
  exit 1
fi

say "The change shows as uncommitted, and the reviewer sends it back"
git status --short -- . ':!.gtd'
printf '\n$ gtd-loop --note "%s"\n' "$remark"
gtd-loop --note "$remark"
expect_state build.review.await-review

say "The reviewer reads the reply, and ticks every box"
bash "$demo/reviewer.sh" sign-off

say "gtd-loop: the squash, which takes no agent turn"
gtd-loop
expect_state idle

say "The result"
git log --stat --format='%h %B' "$base.."
pytest -q
if [ "$(git rev-parse HEAD^)" != "$base" ] || [ -n "$(git status --porcelain; git ls-files .gtd)" ]; then
  echo "The demo should end in one commit and a clean tree, and did not. See $PWD" >&2
  exit 1
fi
say "One commit. The repository is kept in $PWD, where 'gtd log' lists the turns."
