"""Keeping work within reach of a ref before anything is asked or made to overwrite it."""

from collections.abc import Sequence

from gtd.stored import SAVED
from gtd_drivers.checks.trees import snapshot
from gtd_drivers.system.git import Git


def save_pending(git: Git, tip: str, paths: Sequence[str]) -> None:
    """Commit these paths as they are now on top of the tip, leaving the branch and the index alone."""
    _save_tree(git, tip, snapshot(git, tip, paths), "Pending changes")


def save_staged(git: Git, tip: str) -> None:
    """Commit the index likewise, if it holds a version of a file that the working tree does not."""
    listing = git.names("--no-optional-locks", "status", "--porcelain", "-z", "-uno", "--no-renames")
    if any(entry[0] in "AMT" and entry[1] in "MTD" for entry in listing) and not git("ls-files", "--unmerged"):
        _save_tree(git, tip, git.write_index("write-tree"), "Staged changes")


def save_commit(git: Git, tip: str, commit: str) -> None:
    """Keep a commit that the branch is about to leave."""
    git("update-ref", f"{SAVED}/{tip}/{commit[:12]}", commit)


def _save_tree(git: Git, tip: str, tree: str, what: str) -> None:
    commit = git("commit-tree", "--no-gpg-sign", "-p", tip, "-m", f"{what}, saved by gtd-loop", tree)
    # Named for the content, so that saving the same again adds no ref.
    git("update-ref", f"{SAVED}/{tip}/{tree[:12]}", commit)
