# shellcheck shell=bash
# needs: index
revive() { # paths
  printf '%s\0' "$@" |
    git --literal-pathspecs restore --source=HEAD --staged --worktree --ignore-skip-worktree-bits \
      --pathspec-from-file=- --pathspec-file-nul
}
