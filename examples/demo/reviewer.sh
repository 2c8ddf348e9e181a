#!/usr/bin/env bash
# Stands in for you in scripts/demo: it makes the edit that you would make in your editor at each gate.
set -euo pipefail

case $1 in
  answer) file=.gtd/REQUIREMENTS.md edit='s/^- \[ \] The first people/- [x] The first people/' ;;
  sign-off) file=.gtd/REVIEW.md edit='s/^- \[ \]/- [x]/' ;;
esac

edited=$(sed "$edit" "$file")
printf '%s\n' "$edited" | tee "$file"
