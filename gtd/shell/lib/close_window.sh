# shellcheck shell=bash
# needs: paths refs
# Closing comes before the commit, so that hooks see only the reviewer's changes, on the branch.
close_window() { # tip, ref, two hashes for expect_status, reflog messages to reopen and close, staged paths
  local found ref=$2 listing=$3 essence=$4 closing=$6
  tip=$1 reopening=$5
  shift 6
  found=$(git rev-parse -q --verify refs/worktree/gtd/review-head) || stale 'the review window has closed'
  [ "$found" = "$tip" ] || stale 'the review has moved on'
  if [ "$ref" != HEAD ]; then
    found=$(git for-each-ref --format='%(objectname)%(worktreepath)' "$ref")
    [ "${found:0:${#tip}}" = "$tip" ] || stale 'the branch under review has moved'
    [ "$found" = "$tip" ] ||
      fail git 1 "the branch under review is checked out in ${found#"$tip"}. Switch away from it there, then land again."
  fi
  shown=$(with_index git write-tree)
  undo=reopen_window
  with_index git reset -q "$tip" -- :/
  expect_status "$listing" "$essence"
  [ $# -eq 0 ] || with_index update_index --remove "$@"
  if [ "$ref" = HEAD ]; then
    move_refs "$closing" "update HEAD $tip $head"
  else
    git symbolic-ref -m "$closing" HEAD "$ref"
  fi
}

reopen_window() {
  [ "$(git rev-parse -q --verify HEAD)" = "$head" ] || move_refs "$reopening" "update HEAD $head $tip" 2>/dev/null || return
  with_index git reset -q "$shown" -- :/
}
