# shellcheck shell=bash
# needs: index refs
# Goes from the window to a branch that has moved on since it opened, and takes the reviewer's edits along.
leave_window() { # the tip under review, branch
  move_refs 'gtd: leave the review window' "update HEAD $1 $head"
  with_index git reset -q "$1" -- :/
  if ! git -c core.hooksPath=/dev/null switch -q --merge "$2"; then
    move_refs 'gtd: stay in the review window' "update HEAD $head $1"
    fail git 1 'git cannot switch to the branch, so the review window stays open.'
  fi
}
