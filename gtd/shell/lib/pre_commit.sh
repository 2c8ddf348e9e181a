# shellcheck shell=bash
# needs: stage settings
# A hook that rewrites files and fails, as formatters do, gets a second run on what it wrote. If that passes, the
# failure was none, and nobody needs to read it.
pre_commit() {
  local run code before
  may_have_hook pre-commit || return 0
  make_scratch
  for run in first second; do
    code=0 before=$tree
    GIT_EDITOR=: git hook run --ignore-missing pre-commit >"$scratch/$run" 2>&1 || code=$?
    with_index git add --update --sparse
    take_index
    if [ "$code" -eq 0 ] || [ "$tree" = "$before" ]; then break; fi
  done
  [ "$code" -eq 0 ] || [ "$run" = first ] || cat "$scratch/first" >&2
  cat "$scratch/$run" >&2
  [ "$code" -eq 0 ] ||
    fail hook 1 'the pre-commit hook rejected the turn, so nothing landed. Mend what it reports, then land again.'
}
