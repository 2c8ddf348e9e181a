"""Many processes at once: a branch and a worktree for each job, and the one loop run on every one of them."""
