"""One process in one worktree. `loop` takes the beats in turn, and hands each to `turn`, `script` or `consent`."""
