"""A job as git holds it, a branch with a worktree: made, read, rebased and merged."""
