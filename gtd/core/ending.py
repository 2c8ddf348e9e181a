"""Ending a process early, and bringing back one that was squashed or abandoned."""

from collections.abc import Iterator

from gtd.core import hazards, plan, retention, steps, turns
from gtd.core.history import Process, read_process
from gtd.core.plan import Move, Plan, Step
from gtd.core.rest import Rest
from gtd.core.snapshot import HISTORY
from gtd.core.values import Change
from gtd.core.wording import restore_command, rows
from gtd.errors import Refusal
from gtd.text import printable
from gtd.workflow.model import HUMAN


def plan_abandon(rest: Rest) -> Plan:
    """End the process, in whatever state it rests, and keep its work."""
    if not rest.under_way:
        return Plan((plan.Say("no process is under way, so there is nothing to abandon"),))
    if rest.snapshot.operation:
        hazards.require_settled_git(rest)
    return Plan((*steps.prepare(rest), *(_close(rest) if rest.process.above else _rewind(rest))))


def retained(rest: Rest) -> Process:
    """Return the process that `restore` would bring back, or raise why it may not."""
    hazards.require_settled_git(rest)
    if not (tip := rest.reader.ref(HISTORY)):
        raise Refusal("cannot-restore", "there is no retained history: no squash or abandon has left any here")
    hazards.require_clean(rest, "cannot-restore", "restoring")
    process = read_process(rest.reader, tip, rest.workflow)
    if rest.head.tip != process.base.id and not _is_squash_of(rest, process):
        raise Refusal(
            "cannot-restore",
            "HEAD has moved or was amended since the squash or abandon, and restoring would drop that",
            f"To look at the retained turns, give them a branch:\n  git branch retained {tip}",
        )
    return process


def plan_restore(rest: Rest, process: Process) -> Plan:
    """Go back to the retained tip."""
    source, target = rest.head.tip, process.tip.id
    return Plan(
        (
            *steps.prepare(rest),
            *steps.move_and_switch(rest, "gtd: restore", target, target, Move(HISTORY, None, target)),
            plan.FillInbox(retention.find(rest.reader, target).notes),
            plan.Say(
                f"restored the process: HEAD went from {source[:7]} to {target[:7]}",
                _lost_edits(rest, process),
            ),
        )
    )


def _lost_edits(rest: Rest, process: Process) -> str:
    squashed, tip = rest.head.tip, process.tip.id
    if squashed == process.base.id:
        return ""
    made, edits = rest.reader.diffs([(process.base.id, tip), (tip, squashed)])
    dropped = {Change("D", path) for path in rest.plumbing(made)}
    if not (paths := [change.path for change in edits if change not in dropped]):
        return ""
    command = restore_command(squashed, paths, tip, rest.chart.state_dir)
    return f"\nThe squash also held changes that no turn has. To bring them back:\n  {command}"


def _is_squash_of(rest: Rest, process: Process) -> bool:
    head = rest.process.tip
    if turns.squashed_tip(head) != process.tip.id or head.parents != (process.base.id,):
        return False
    if squash := retention.find(rest.reader, process.tip.id).squash:
        return squash == head.id
    # With no record to say which commit the squash was, it is enough that it holds nothing that the turns lack.
    return all(status == "D" and rest.in_state_dir(path) for status, path in rest.diff(process.tip.id, head.id))


def _rewind(rest: Rest) -> Iterator[Step]:
    base = rest.process.base.id
    yield from steps.rewind(rest, "abandoned", "gtd: abandon")
    yield plan.ResetIndex(base)
    details = (
        f"\nHEAD is back at {base[:7]}, with what the process made left uncommitted."
        f"\nWhatever you keep of that, in {printable(rest.chart.state_dir)} too, joins your next sketch."
    )
    yield plan.Say("abandoned the process", details + _lost_sketch(rest))


def _lost_sketch(rest: Rest) -> str:
    """Say how to get back the paths of the first turn that a later one reverted."""
    base, commits = rest.process.base.id, [turn.commit.id for turn in rest.process.turns]
    if len(commits) < 2:
        return ""
    sketched, *later = ({path for _, path in diff} for diff in rest.reader.diffs([(base, at) for at in commits]))
    if not (paths := sorted(sketched - sketched.intersection(*later))):
        return ""
    edited = [path for _, path in rest.changes if path in sketched]
    caution = f"\nFirst save these, whose uncommitted edits it would overwrite:{rows(edited)}" if edited else ""
    command = restore_command(commits[0], paths, base)
    return f"\nYour sketch is no longer in the tree.{caution}\nTo bring it back:\n  {command}"


def _close(rest: Rest) -> Iterator[Step]:
    # Rewinding would take the ordinary commits off the branch.
    process = rest.process
    plumbing = rest.plumbing(rest.diff(process.base.id, process.above[-1].parents[0]))
    edited = {path for _, path in rest.pending}
    subject = turns.subject(HUMAN, process.state, rest.workflow.initial)
    yield plan.BuildTree(process.tip.tree, drop=plumbing)
    yield plan.BuildCommit(process.tip.id, (turns.message(subject, ()),))
    record, keep = retention.retain(rest, "abandoned")
    yield record
    yield from steps.move_and_discard(rest, (subject,), tuple(path for path in plumbing if path not in edited), keep)
    yield from retention.close_inbox(rest)
    yield plan.Say("abandoned the process", f"\nEvery commit stays on the branch.{_lost_sketch(rest)}")
