"""Keeping work within reach of a ref before anything is asked or made to overwrite it."""

from collections.abc import Iterable
from tempfile import TemporaryDirectory

from gtd_drivers.system.git import Git

# Not under refs/worktree/, which a gc in another worktree overlooks.
_SAVED = "refs/gtd/saved"


def save_pending(git: Git, tip: str, paths: Iterable[str]) -> str:
    """Commit these paths as they are now on top of the tip, leaving branch and index alone, and return the ref."""
    files = [path for path in paths if (git.directory / path).is_symlink() or not (git.directory / path).is_dir()]
    with TemporaryDirectory(prefix="gtd-") as scratch:
        aside = git.with_env(GIT_INDEX_FILE=f"{scratch}/index")
        plainly = "-c", "core.splitIndex=false", "-c", "core.safecrlf=false"
        aside(*plainly, "read-tree", tip)
        listed = "".join(f"{path}\0" for path in files)
        aside(*plainly, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=listed)
        tree = aside(*plainly, "write-tree")
    commit = git("commit-tree", "--no-gpg-sign", "-p", tip, "-m", "Pending changes, saved by gtd-loop", tree)
    return keep_commit(git, tip, commit, name=tree)


def keep_commit(git: Git, tip: str, commit: str, name: str | None = None) -> str:
    """Give a commit a ref among those of the turn after `tip`, and return the ref."""
    ref = f"{_SAVED}/{tip}/{(name or commit)[:12]}"
    git("update-ref", ref, commit)
    return ref
