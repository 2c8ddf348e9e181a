# shellcheck shell=bash disable=SC2154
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

list_changes() { # options and pathspecs
  git --no-optional-locks status --porcelain=v1 -z --untracked-files=all --no-renames --ignore-submodules=dirty "$@"
}

# Where the listing differs, a second look tells whether only litter has come or gone.
expect_status() { # hash of the listing, hash of its tracked entries followed by all that are not named like litter
  local found
  found=$(list_changes | git hash-object --stdin)
  [ "$found" != "$1" ] || return 0
  found=$({ list_changes --untracked-files=no && list_changes -- "${no_litter[@]}"; } | git hash-object --stdin)
  [ "$found" = "$2" ] || stale 'the set of pending changes has changed'
}
