"""What landing does now: one decision, which `status` foretells and `land` plans."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, assert_never

from gtd.core import guards, hazards, notes, plan, rounds, squash, steps, tested, turns
from gtd.core.corrections import corrections
from gtd.core.plan import Plan, Step
from gtd.core.rest import Rest
from gtd.core.routing import Advance, Attempt, Unmatched, Wait, route
from gtd.core.squash import Squash
from gtd.core.values import Note, Usage
from gtd.core.wording import rows
from gtd.errors import Refusal
from gtd.workflow.model import HUMAN


class Decision(NamedTuple):
    """A landing that no rule forbids."""

    outcome: Literal["turn", "attempt", "squash", "rewind", "nothing"]
    target: str
    subject: str | None = None
    settled: bool = False
    squash: Squash | None = None


class Report(NamedTuple):
    """What a driver knows of a turn, beyond what the tree shows."""

    usage: Usage = Usage()
    heard: Sequence[Note] = ()
    """The notes that the agent's prompt held."""
    variables: Mapping[str, str] = {}


def decide(rest: Rest, usage: Usage) -> Decision:
    """Return what a landing does, or raise why it may not."""
    state = rest.state
    hazards.require_committable(rest)
    if rest.snapshot.worktree.leftovers:
        # As after the squash that was cut short, edits that it would have left pending are no new sketch.
        return Decision("nothing", state.name, settled=bool(rest.changes) and not rest.under_way)
    if rest.hidden:
        return Decision("nothing", state.name)
    tested.require_verdict(rest)
    match way := route(rest):
        case Wait(settled):
            return Decision("nothing", state.name, settled=settled)
        case Unmatched():
            hazards.require_storable(rest, rest.changes)
            raise _unmatched(rest)
        case Advance() | Attempt():
            return _decide_move(rest, way, usage)
        case _:
            assert_never(way)


def plan_landing(rest: Rest, decision: Decision, report: Report) -> Plan:
    """Return the steps that carry a decision out."""
    if decision.outcome == "nothing":
        return _plan_nothing(rest)
    prepare = tuple(steps.prepare(rest))
    corrected = tuple(corrections(rest, rest.workflow.states[decision.target])) if decision.outcome == "turn" else ()
    checks = tuple(steps.check_file_now(rest, corrected)) if decision.outcome != "attempt" else ()
    if finale := decision.squash:
        unedited = squash.expect_sources(rest, finale)
        return Plan((*prepare, *unedited, *checks, *squash.squash_steps(rest, finale, report.usage)))
    if decision.subject is None:
        return Plan((*prepare, *checks, *_rewind(rest)))
    commit = steps.commit_all(
        rest,
        decision.subject,
        turns.message(decision.subject, _trailers(rest, report)),
        pre_commit=rest.state.kind != "script" and bool(rest.code(rest.changes, rest.file)),
        rewritten=bool(corrected) or any(check.format for check in checks),
    )
    recorded = plan.ClearInbox(tuple(note.id for note in rest.inbox if rest.under_way))
    return Plan(
        (*prepare, *corrected, *checks, *commit, recorded, plan.Say(decision.subject, rows(rest.pending))),
        steps.window_after(rest, decision.target, decision.subject, rest.review_base),
    )


def _trailers(rest: Rest, report: Report) -> Iterator[turns.Trailer]:
    yield from turns.var_trailers(report.variables)
    yield from turns.usage_trailers(report.usage)
    yield from turns.run_trailers(*tested.established(rest))
    heard = {note.id for note in report.heard if "ignoresNotes" not in rest.state.flags}
    yield from turns.note_trailers(note._replace(heard=note.id in heard) for note in notes.unrecorded(rest))
    yield from turns.note_trailers(rounds.comments_as_notes(rest))


def _decide_move(rest: Rest, way: Advance | Attempt, usage: Usage) -> Decision:
    state, initial = rest.state, rest.workflow.initial
    target = rest.workflow.states[way.target]
    edge = way.edge if isinstance(way, Advance) else None
    finale = squash.decide(rest, target, edge, usage) if target.kind == "commit" else None
    hazards.require_storable(rest, finale.entering if finale else rest.changes)
    if edge:
        guards.enforce(rest)
    if finale:
        return Decision("squash", initial, finale.subject, bool(finale.staying), finale)
    untouched = not rest.pending and rest.process.tip.tree == rest.process.base.tree
    if target.name == initial and untouched and (edge or rest.under_way):
        return Decision("rewind" if rest.under_way else "nothing", initial, settled=True)
    subject = turns.subject(state.actor or HUMAN, state.name, target.name)
    return Decision("turn" if edge else "attempt", target.name, subject)


def _unmatched(rest: Rest) -> Refusal:
    # A script's own files are no advice to the person whose draft is in its way.
    ours = rest.state.kind == "script" and "feedback" in rest.chart.roles
    expected = rows(["no change" if edge.needs_no_change else edge.pattern for edge in rest.edges]) or " nothing"
    hint = "Make a change that it expects, or undo these. `gtd next` says what is asked."
    if rest.state.kind == "script":
        hint = "If the script left these behind, as test runners do, add them to .gitignore. Otherwise move them away."
    message = f"this step does not expect these changes:{rows(rest.changes)}" + f"\nIt expects:{expected}" * (not ours)
    return Refusal("unmatched-changes", message, hint, [path for _, path in rest.changes])


def _rewind(rest: Rest) -> Iterator[Step]:
    base = rest.process.base.id
    yield from steps.rewind(rest, "rewound", "gtd: rewind")
    yield plan.Say(f"the process changed nothing, so it leaves no commit: back at {base[:7]}")


def _plan_nothing(rest: Rest) -> Plan:
    head, worktree = rest.head, rest.snapshot.worktree
    say = plan.Say(f'nothing to do at "{rest.state.name}"')
    if head.in_window:
        return Plan((say,))
    if worktree.leftovers:
        say = plan.Say("finished tidying up after a script that was cut short", rows(worktree.leftovers))
    tidy = (*steps.prepare(rest), steps.delete_refs(head.stale_refs)) if head.stale_refs else ()
    state_dir = rest.chart.state_dir
    if rest.hidden:
        shown = plan.Say(f"added {state_dir} to the sparse checkout", rows(rest.hidden))
        return Plan((*steps.prepare(rest), plan.Reveal(state_dir), plan.Revive(rest.hidden), shown))
    if "reviewWindow" not in rest.state.flags or worktree.leftovers or rest.review_base == head.tip:
        return Plan((*tidy, say))
    window = (plan.Reveal(state_dir), *steps.open_window(rest, rest.review_base, head.tip))
    return Plan((*tidy, say), (plan.Expect(head, worktree.listing), *window))
