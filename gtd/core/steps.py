"""The sequences of steps that plans share. All keep one order: check, build, move the refs at once, tidy up."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from gtd import steering
from gtd.core import plan, retention
from gtd.core.litter import is_litter
from gtd.core.plan import Built, Move, Step, Text
from gtd.core.rendering import render
from gtd.core.rest import Rest
from gtd.core.results import Ending
from gtd.core.snapshot import CHECKOUT, HISTORY
from gtd.core.values import Change
from gtd.core.wording import rows
from gtd.errors import RepositoryError
from gtd.text import decode


def prepare(rest: Rest) -> Iterator[Step]:
    """Make sure that nothing has moved, save the index, leave the window, and finish what a killed script left."""
    worktree = rest.snapshot.worktree
    yield plan.ExpectHead(rest.head) if rest.head.in_window else plan.Expect(rest.head, worktree.listing)
    if worktree.index_only and not worktree.conflicts:
        yield plan.SaveIndex(rest.head.tip)
    if rest.head.in_window:
        added = (path for status, path in rest.changes if status == "A")
        yield plan.CloseWindow(rest.head, worktree.listing, tuple(p for p in added if p not in worktree.untracked))
    if unwanted := tuple(path for status, path in worktree.leftovers if status == "A"):
        yield plan.Remove(unwanted)
    if outdated := tuple(path for status, path in worktree.leftovers if status != "A"):
        yield plan.Revive(outdated)


def move_branch(rest: Rest, reason: Text, to: str | Built, *others: Move) -> Step:
    """Move the branch from the tip that was read, in one transaction with gtd's own refs."""
    chores = (*(Move(ref, None) for ref in rest.head.stale_refs), *retention.adoptions(rest.reader))
    moves = {move.ref: move for move in (*chores, *others)}
    return plan.MoveRefs(reason, (Move(rest.head.branch or "HEAD", to, rest.head.tip), *moves.values()))


def delete_refs(refs: Iterable[str]) -> Step:
    return plan.MoveRefs(("gtd: tidy up",), tuple(Move(ref, None) for ref in refs))


def commit_all(rest: Rest, subject: str, message: str, *, pre_commit: bool, rewritten: bool = False) -> Iterator[Step]:
    """Commit the pending changes as a turn, with what an earlier step may have `rewritten`."""
    yield plan.Reveal(rest.chart.state_dir)
    if rest.snapshot.worktree.listing or rewritten:
        # Newer gits leave a submodule with `ignore = all` out of `add --all`, which would keep it pending for ever.
        yield plan.Stage(rest.snapshot.worktree.submodules)
        yield plan.Stage(tuple(change for change in rest.pending if is_litter(change.path)))
        yield plan.StageAll(rest.snapshot.worktree.like_litter, pre_commit)
    else:
        yield plan.BuildTree(rest.process.tip.tree)
    yield plan.BuildCommit(rest.head.tip, (message,))
    if rest.snapshot.reverting:
        yield plan.QuitRevert()
    yield move_branch(rest, (subject,), Built.COMMIT)
    if rest.inbox and not rest.under_way:
        yield plan.Warn(f"these notes were left before this process, and join it:{rows([n.text for n in rest.inbox])}")


def rewind(rest: Rest, ending: Ending, reason: str) -> Iterator[Step]:
    """End the process by taking its turns off the branch."""
    record, keep = retention.retain(rest, ending)
    yield plan.BuildTree(rest.process.tip.tree)
    yield record
    yield move_branch(rest, (reason,), rest.process.base.id, Move(HISTORY, rest.head.tip), keep)
    yield from retention.close_inbox(rest)


def move_and_discard(rest: Rest, reason: Text, discard: tuple[str, ...], *others: Move) -> Iterator[Step]:
    """Move the branch to the built commit, and only then remove the files that it leaves out."""
    if not discard:
        yield move_branch(rest, reason, Built.COMMIT, *others)
        return
    yield plan.BuildMarker(Built.COMMIT)
    yield move_branch(rest, reason, Built.COMMIT, Move(CHECKOUT, Built.MARKER), *others)
    yield plan.Remove(discard)
    yield delete_refs([CHECKOUT])


def move_and_switch(rest: Rest, reason: str, to: str | Built, content: str, *others: Move) -> Iterator[Step]:
    """Move the branch to a commit with the tree of the commit `content`, and then have a clean working tree follow."""
    tip = rest.head.tip
    yield plan.ExpectAbsent(_new_places(rest.diff(tip, content)))
    yield plan.SwitchTree(tip, content, trial=True)
    yield plan.BuildTree(rest.process.tip.tree)
    yield plan.BuildMarker(to)
    yield move_branch(rest, (reason,), to, Move(CHECKOUT, Built.MARKER), *others)
    yield plan.SwitchTree(tip, content, trial=False)
    yield delete_refs([CHECKOUT])


def window_after(rest: Rest, target: str, subject: str, base: str, parent: str | None = None) -> tuple[Step, ...]:
    """Open the window once a turn has committed everything, if its target asks for one."""
    flags = rest.workflow.states[target].flags
    if "reviewWindow" not in flags or "reviewBase" in flags:
        return ()
    below = parent or rest.head.tip
    return plan.ExpectTurn(below, subject, rest.head.branch), *open_window(rest, base, below)


def open_window(rest: Rest, base: str, tip: str) -> Iterator[Step]:
    """Show the work from `base` to `tip`, and what is pending, as uncommitted changes."""
    yield plan.OpenWindow(base, rest.chart.state_dir)
    files = {path: status for status, path in (*rest.diff(base, tip), *(c for c in rest.pending if c.status != "M"))}
    # A new file shows as untracked. Where git would not list it so, it is staged.
    if added := [path for path, status in files.items() if status == "A" and not rest.in_state_dir(path)]:
        unlisted = added if rest.reader.hides_untracked() else [rule.path for rule in rest.reader.ignore_rules(added)]
        yield plan.Stage(tuple(Change("A", path) for path in unlisted))


def check_file(rest: Rest) -> plan.CheckFile | None:
    """Return the formatting and validation of the state's file, if its mode has any."""
    mode = rest.workflow.modes.get(rest.state.mode or "")
    if not rest.file or not mode or not (mode.format or mode.validate):
        return None
    file = f"./{rest.file}" if rest.file.startswith("-") else rest.file  # Or a command would take it for an option.
    formatter, validator = (command and render(rest, command, file=file) for command in (mode.format, mode.validate))
    return plan.CheckFile(rest.file, formatter, validator)


def check_file_now(rest: Rest, corrected: Iterable[plan.WriteFile]) -> Iterator[plan.CheckFile]:
    """As `check_file`, but sparing the script a `gtd check` process for content that passes here."""
    if not (check := check_file(rest)) or rest.deletes(check.file):
        return
    mode = rest.state.mode or ""
    texts = {write.path: write.text.encode() for write in corrected}
    data = texts.get(check.file, rest.reader.file(check.file)) if rest.workflow.modes[mode].builtin else None
    yield check._replace(known_valid=data) if data is not None and _passes(mode, data) else check


def _new_places(changes: Sequence[Change]) -> tuple[str, ...]:
    """Return the added paths where nothing tracked stands; git overwrites an ignored file there without asking."""
    folders = {str(parent) for status, path in changes if status == "D" for parent in PurePosixPath(path).parents}
    return tuple(path for status, path in changes if status == "A" and path not in folders)


def _passes(mode: str, data: bytes) -> bool:
    try:
        return not steering.check(mode, decode(data, mode))
    except RepositoryError:
        return False  # The script's own check will say why.
