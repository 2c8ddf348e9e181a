# shellcheck shell=bash
# needs: expect
expect_turn() { # parent, subject, ref
  local found
  found=$(git rev-list --max-count=1 --no-commit-header --encoding=UTF-8 --format='%P %s' "$head" --)
  [ "$found" = "$1 $2" ] || stale 'HEAD has moved'
  expect_head "$head" "$3"
}
