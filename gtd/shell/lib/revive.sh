# shellcheck shell=bash
# needs: index
revive() { # commit, paths
  printf '%s\0' "${@:2}" |
    git --literal-pathspecs restore --source="$1" --staged --worktree --ignore-skip-worktree-bits \
      --pathspec-from-file=- --pathspec-file-nul
}
