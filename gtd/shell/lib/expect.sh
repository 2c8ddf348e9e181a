# shellcheck shell=bash
# needs: base
stale() {
  fail stale 1 "$1 since this script was printed, so it does nothing. Ask gtd again."
}

# Goes to the top of the worktree, and sets head, head_ref and git_dir.
locate() {
  local found
  found=$(git rev-parse --show-cdup --revs-only HEAD --symbolic-full-name HEAD --absolute-git-dir)
  cd "./${found%%$'\n'*}" || exit
  found=${found#*$'\n'}
  head=${found%%$'\n'*}
  found=${found#*$'\n'}
  head_ref=${found%%$'\n'*}
  git_dir=${found#*$'\n'}
  [ ! -e "$git_dir/MERGE_HEAD" ] || stale 'a merge has begun'
}

expect_head() { # id, ref
  [ "$head" = "$1" ] || stale 'HEAD has moved'
  [ "$head_ref" = "$2" ] || stale 'another branch was checked out'
}

expect_status() { # hash of the listing
  local found
  found=$(git --no-optional-locks status --porcelain=v1 -z --untracked-files=all --no-renames \
    --ignore-submodules=dirty | git hash-object --stdin)
  [ "$found" = "$1" ] || stale 'the set of pending changes has changed'
}
