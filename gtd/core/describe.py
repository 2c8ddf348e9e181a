"""What `next` and `status` say about a rest."""

from collections.abc import Callable

from gtd.core import hazards, memory, notes, packages, steps, tested
from gtd.core.last_words import with_last_words
from gtd.core.plan import CheckFile
from gtd.core.rendering import render
from gtd.core.rest import Rest
from gtd.core.results import Beat, Position, Status
from gtd.core.routing import Advance, Attempt, is_stalled, retries_left, route
from gtd.core.turns import parse_turn
from gtd.core.values import Usage
from gtd.errors import Refusal
from gtd.workflow.model import HUMAN
from gtd.workflow.patterns import Pattern


def position(rest: Rest) -> Position:
    """Describe where the process rests."""
    state, process = rest.state, rest.process
    return Position(
        state=state.name,
        kind=state.kind,
        actor=state.actor or HUMAN,
        label=state.label,
        model=(state.model and rest.render_setting(state.model, state)) or None,
        memory=memory.memory_key(state, process),
        file=rest.file,
        mode=state.mode,
        edges=rest.edges,
        changes=rest.changes,
        vars=rest.chart.vars,
        state_dir=rest.chart.state_dir,
        turns=process.turns,
        agent_turns=process.agent_turns(rest.workflow),
        usage=rest.usage(),
        interrupted=bool(process.above),
        tip=rest.head.tip,
        head=rest.head.id,
        branch=rest.head.branch,
        base=process.base.id,
        start=process.start,
        steering=rest.chart.steering,
        test_files=rest.chart.test_files,
        package=packages.current(rest),
        notes=notes.everything(rest),
    )


def beat(rest: Rest, log: str, validator: Callable[[CheckFile], str], *, retry: bool) -> Beat:
    """Say what is to be done next; `validator` makes a script of the check on a prompt's file."""
    state, where = rest.state, position(rest)
    if refusal := hazards.interruption(rest):
        return Beat("stalled", f"{str(refusal)[0].upper()}{str(refusal)[1:]}\n", where, log)
    if rest.snapshot.worktree.leftovers:
        return Beat("capture", "A script was cut short. Land once to finish tidying up after it.\n", where, log)
    if rest.hidden:
        return Beat("capture", "The sparse checkout hides steering files. Land once to bring them in.\n", where, log)
    if not retry and is_stalled(rest):
        return Beat("stalled", with_last_words(rest, _stall(rest)), where, log)
    content = render(rest, state.content)
    if where.memory:
        check = steps.check_file(rest)
        session = memory.session(where.memory, state, rest.process, rest.workflow)
        return Beat(
            "prompt",
            content + notes.for_prompt(rest),
            where,
            log,
            session,
            check and validator(check),
            check and check.validate,
        )
    if state.kind == "script":
        return Beat("script", content, where, log)
    answered = rest.changes or notes.answer_gate(rest)
    return Beat("capture" if answered else "message", with_last_words(rest, content), where, log)


def status(rest: Rest) -> Status:
    """Foretell the landing."""
    from gtd.core import landing

    where, way = position(rest), route(rest)
    patterns = [(edge.pattern, Pattern.parse(edge.pattern)) for edge in rest.edges]
    fitted = tuple(next((text for text, pattern in patterns if pattern.fits(*change)), None) for change in rest.changes)
    target = refusal = None
    try:
        decision = landing.decide(rest, Usage())
        target = None if decision.outcome == "nothing" else decision.target
    except Refusal as error:
        refusal = error
    edge = way.edge if isinstance(way, Advance) else None
    declared = edge.target if edge else where.state
    redirect = way.target if isinstance(way, Advance | Attempt) and way.target != declared else None
    return Status(
        where, fitted, edge, target, redirect, refusal, retries_left(rest, rest.state), tested.evidence_at_review(rest)
    )


def stranded(rest: Rest) -> tuple[str, str] | None:
    """Return the state of a process that this workflow cannot go on with, and why."""
    if rest.process.state not in rest.workflow.states:
        return rest.process.state, "which this workflow does not have"
    # With an arrow, a subject is a turn's whoever its actor is.
    turn = parse_turn(rest.process.tip, None)
    if (
        turn
        and turn.source != turn.target != rest.workflow.initial
        and turn.actor not in rest.workflow.actors | {HUMAN}
    ):
        return turn.target, f'where the actor "{turn.actor}" took it, whom no state of this workflow declares'
    return None


def _stall(rest: Rest) -> str:
    wanted = f" It was to write {rest.file}." if rest.file else ""
    where = rest.state.label or rest.state.name
    return (
        f'Stalled at "{where}": its last turn changed nothing, and another would do the same.{wanted}\n'
        "Make the change yourself, leave the agent a note, or end the process with `gtd abandon | bash`.\n"
    )
