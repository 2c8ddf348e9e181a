# shellcheck shell=bash
# needs: index refs
# The window counts as open only once HEAD has moved, so stopping at any step before that leaves it closed.
open_window() { # base, state directory, reflog message
  local refs=refs/worktree/gtd
  if [ "$head_ref" = HEAD ]; then
    move_refs "$3" "delete $refs/review-branch"
  else
    git symbolic-ref "$refs/review-branch" "$head_ref"
  fi
  move_refs "$3" "update $refs/review-head $head" "update $refs/review-base $1"
  move_refs "$3" "update HEAD $1 $head"
  with_index git reset -q "$1" -- :/ ":(top,exclude,literal)$2"
}
