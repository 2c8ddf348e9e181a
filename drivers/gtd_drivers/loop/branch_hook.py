"""Finding out, before a process makes its first commit, that a hook forbids commits on this branch."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio

import gtd
from gtd_drivers.loop.context import Context
from gtd_drivers.loop.stop import Stop
from gtd_drivers.loop.workspace import run_for
from gtd_drivers.record.capped import Excerpt
from gtd_drivers.system.children import Child
from gtd_drivers.system.git import HEADS


async def require_branch_allowed(context: Context, position: gtd.Position) -> None:
    """Stop if the pre-commit hook fails on this branch and passes on another, with the same files."""
    if not position.branch:
        return
    with TemporaryDirectory(dir=context.workspace.scratch) as scratch:
        complaint = await _run_hook(context, Path(scratch))
        if complaint is None or not await _passes_elsewhere(context, Path(scratch), position.head):
            return
    raise Stop(
        "refused",
        f'The pre-commit hook forbids commits on "{position.branch.removeprefix(HEADS)}", so nothing has started.',
        complaint,
        "Make a branch for this work with `git switch -c NAME`, then run again.",
    )


async def _passes_elsewhere(context: Context, scratch: Path, head: str) -> bool:
    """Run the hook on the same files, with the HEAD of an empty worktree that is on a new branch."""
    workspace, branch, other = context.workspace, f"gtd-hook-trial-{os.urandom(4).hex()}", scratch / "worktree"
    with anyio.CancelScope(shield=True):
        await workspace.git("worktree", "add", "--no-checkout", "-b", branch, str(other), head)
    try:
        git_dir = await workspace.with_git(lambda git: git.at(other)("rev-parse", "--absolute-git-dir"))
        return await _run_hook(context, scratch, GIT_DIR=git_dir, GIT_WORK_TREE=str(workspace.root)) is None
    finally:
        with anyio.CancelScope(shield=True):
            await workspace.git("worktree", "remove", "--force", str(other))
            await workspace.git("update-ref", "-d", f"{HEADS}{branch}", head)


async def _run_hook(context: Context, scratch: Path, **variables: str) -> str | None:
    """Return the hook's output if it fails. It gets a copy of the index, so it stages nothing."""
    workspace, index, output = context.workspace, scratch / "index", Excerpt(1024, 1024)
    if (workspace.git_dir / "index").exists():
        shutil.copy2(workspace.git_dir / "index", index)
    env = {**workspace.env, "GIT_INDEX_FILE": str(index), "GIT_EDITOR": ":", **variables}
    child = Child(["git", "hook", "run", "--ignore-missing", "pre-commit"], workspace.root, env, spare_daemons=True)
    return None if await run_for(context.settings.script_timeout, child, output) == 0 else output.text
