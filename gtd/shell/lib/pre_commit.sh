# shellcheck shell=bash
# needs: stage
# A hook that rewrites files and fails, as formatters do, gets a second run on what it wrote.
pre_commit() {
  local run code before
  for run in first second; do
    code=0 before=$tree
    GIT_EDITOR=: git hook run --ignore-missing pre-commit || code=$?
    with_index git add --update --sparse
    tree=$(with_index git write-tree)
    [ "$code" -ne 0 ] || return 0
    if [ "$run" = second ] || [ "$tree" = "$before" ]; then
      fail hook 1 'the pre-commit hook rejected the turn, so nothing landed. Mend what it reports, then land again.'
    fi
  done
}
