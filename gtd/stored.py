"""The names under which the engine and its drivers both keep things."""

# In a worktree's git dir.
RECEIPT = "gtd-run.json"
JOURNAL = "gtd-loop.json"
INBOX = "gtd-notes"

# Folders of refs that all worktrees share, since `git gc` in one overlooks the refs of the others.
RETAINED = "refs/gtd/retained"
"""Has a ref for each retained tip."""
SAVED = "refs/gtd/saved"
"""Holds what was saved of the pending changes, under the tip of that moment."""
