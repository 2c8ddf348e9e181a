"""A job's worktree: made, found again, rebuilt from the branch, and given up."""

import os
import shutil
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

import anyio

import gtd
from gtd_drivers.jobs.checkout import SUFFIX, Checkout
from gtd_drivers.jobs.locks import repository_lock
from gtd_drivers.jobs.refs import JobRefs
from gtd_drivers.system.children import sole_parent
from gtd_drivers.system.git import HEADS
from gtd_drivers.system.lock import locked

# Where this is the reason of git's lock, the files may be half there, and what is missing would land as deleted.
_UNFINISHED = "gtd-fleet is checking files out"
# Where git notes the branch that a detached HEAD will return to.
_DETACHED_FROM = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")


def git_dir_of(checkout: Checkout, path: Path) -> Path | None:
    """Return the git dir that the repository keeps for a worktree, even if the folder is gone."""
    return next((git_dir for git_dir, place in _registered(checkout) if place == path), None)


def usable_git_dir(checkout: Checkout, path: Path) -> Path | None:
    """Return the git dir of the worktree at `path`, if there is a whole one."""
    if not (git_dir := _named_git_dir(path)):
        return None
    whole = (
        git_dir.is_relative_to(checkout.common_dir) and git_dir.is_dir() and _text(git_dir / "locked") != _UNFINISHED
    )
    return git_dir if whole else None


@asynccontextmanager
async def exclusive_use(git_dir: Path | None) -> AsyncIterator[None]:
    """Keep drivers out of a worktree, once whatever a killed one left running there has ended."""
    if git_dir is None:
        yield
    else:
        with locked(git_dir):
            async with sole_parent(git_dir):
                yield


async def ensure(checkout: Checkout, job: JobRefs, say: Callable[[str], object]) -> Path:
    """Return the git dir of a job's worktree, which is first made from the branch if there is no whole one."""
    path = checkout.worktree(job.name)
    return await recover(checkout, path, say) or await anyio.to_thread.run_sync(add, checkout, path, job.branch)


async def recover(checkout: Checkout, path: Path, say: Callable[[str], object]) -> Path | None:
    """Return the git dir of the worktree that belongs at `path`, or else make room for a new one."""
    if not usable_git_dir(checkout, path):
        await _follow_move(checkout, path)
    if not (git_dir := usable_git_dir(checkout, path)):
        await _clear_away(checkout, path, say)
    return git_dir


async def _follow_move(checkout: Checkout, path: Path) -> None:
    """Connect a worktree again, edits and all, after the repository was moved or renamed."""
    for git_dir, old, folder in list(_disconnected(checkout, path)):
        if folder:
            async with exclusive_use(git_dir):
                await anyio.to_thread.run_sync(_connect, checkout, git_dir, folder, path)
        else:
            await discard(checkout, old)


def _disconnected(checkout: Checkout, path: Path) -> Iterator[tuple[Path, Path, Path | None]]:
    """Yield the git dir, the former place and the folder, if any, of a worktree that a move has cut off."""
    for git_dir, old in _registered(checkout):
        if old != path and not (old.match(f"*{SUFFIX}/{path.parent.name}/*") and old.name == path.name):
            continue
        folder = path if path.exists() else old
        # A folder whose git dir is still there is not ours to take: this repository may be a copy.
        if (named := _named_git_dir(folder)) and not named.exists():
            yield git_dir, old, folder
        elif old != path and not old.exists():
            yield git_dir, old, None


def _connect(checkout: Checkout, git_dir: Path, folder: Path, path: Path) -> None:
    # Not `git worktree repair`, which also writes to every other worktree.
    with repository_lock(checkout):
        if folder != path:
            checkout.make_folder()
            path.parent.mkdir(exist_ok=True)
            shutil.move(folder, path)
        (git_dir / "gitdir").write_bytes(os.fsencode(f"{path / '.git'}\n"))
        (path / ".git").write_bytes(os.fsencode(f"gitdir: {git_dir}\n"))


async def _clear_away(checkout: Checkout, path: Path, say: Callable[[str], object]) -> None:
    """Have git forget a broken worktree. Its files are kept, as nothing tells which of them are a person's."""
    git_dir = git_dir_of(checkout, path)
    async with exclusive_use(git_dir):
        if aside := _move_aside(path):
            say(f"Its folder was no longer a whole worktree. The files that it held are now in {aside}")
    if git_dir:
        await anyio.to_thread.run_sync(drop, checkout, path)


async def discard(checkout: Checkout, path: Path) -> None:
    """Delete a worktree that no person works in, if there is one."""
    if git_dir := git_dir_of(checkout, path):
        async with exclusive_use(git_dir):
            pass
        await anyio.to_thread.run_sync(drop, checkout, path)
    else:
        _move_aside(path)


def add(checkout: Checkout, path: Path, *what: str) -> Path:
    """Check something out in a new worktree, and return its git dir."""
    with repository_lock(checkout):
        checkout.make_folder()
        checkout.git("worktree", "add", "--quiet", "--lock", "--reason", _UNFINISHED, str(path), *what)
    git_dir = (path / _text(path / ".git").removeprefix("gitdir: ")).resolve()
    (git_dir / "locked").unlink()
    return git_dir


def drop(checkout: Checkout, path: Path) -> None:
    """Delete a worktree, whatever it holds."""
    # Not `prune`, which would also forget the person's own worktrees on a disk that is not mounted.
    with repository_lock(checkout):
        checkout.git("worktree", "remove", "--force", "--force", str(path))


@contextmanager
def unfinished(git_dir: Path) -> Iterator[None]:
    """Mark a worktree so that it is rebuilt if the block does not reach its end."""
    (git_dir / "locked").write_text(_UNFINISHED)
    yield
    (git_dir / "locked").unlink()


def checkouts(checkout: Checkout, ref: str) -> list[Path]:
    """Return the worktrees that are on a branch; one that is rebasing or bisecting it is an error."""
    branch = ref.removeprefix(HEADS)
    for git_dir in (checkout.common_dir, *checkout.common_dir.glob("worktrees/*")):
        if any(_text(git_dir / name) in (ref, branch) for name in _DETACHED_FROM):
            raise gtd.Refusal("unfinished-operation", f"a rebase or bisect of {branch} is unfinished", "End it first.")
    with repository_lock(checkout):
        entries = [entry.split("\0") for entry in checkout.git("worktree", "list", "--porcelain", "-z").split("\0\0")]
    paths = (Path(entry[0].removeprefix("worktree ")) for entry in entries if f"branch {ref}" in entry)
    # Git names a submodule's first worktree by its git dir.
    return [checkout.root if path == checkout.common_dir else path for path in paths if path.exists()]


def position_of(engine: gtd.Engine, job: JobRefs) -> gtd.Position:
    """Return where a job's worktree rests, or raise that someone has taken it off the job's branch."""
    position = engine.position()
    if position.branch != job.ref:
        hint = f"Go back to the branch there, with `git switch {job.branch}`."
        raise gtd.RepositoryError(f"{engine.root} is not on the branch {job.branch}", hint)
    return position


def _registered(checkout: Checkout) -> Iterator[tuple[Path, Path]]:
    """Yield the git dir of each linked worktree, and where git expects its folder."""
    for pointer in checkout.common_dir.glob("worktrees/*/gitdir"):
        yield pointer.parent, Path(os.path.normpath(pointer.parent / _text(pointer))).parent


def _named_git_dir(path: Path) -> Path | None:
    pointer = _text(path / ".git")
    return (path / pointer.removeprefix("gitdir: ")).resolve() if pointer else None


def _move_aside(path: Path) -> Path | None:
    if path.exists() and any(path.iterdir()):
        return path.rename(path.with_name(f"{path.name}~{time.time_ns()}"))
    with suppress(FileNotFoundError):
        path.rmdir()
    return None


def _text(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes()).removesuffix("\n")
    except (FileNotFoundError, NotADirectoryError):
        return ""
