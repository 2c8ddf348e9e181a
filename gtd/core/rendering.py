"""What a state's templates see as `it`."""

import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import partial

from gtd.core import notes, packages, tested
from gtd.core.rest import Rest
from gtd.core.rounds import changed_since_verdict, guide_texts, last_round, last_round_has_comment
from gtd.core.usage import format_cost, total_cost
from gtd.core.values import Evidence, Usage
from gtd.errors import RepositoryError
from gtd.text import quote
from gtd.workflow import templates
from gtd.workflow.model import Edge, State


def render(rest: Rest, source: str, state: State | None = None, **overrides: object) -> str:
    """Render a template of the resting state, or of another that a landing passes through."""
    state = state or rest.state
    names = _Names(_names(rest, state), overrides)
    return templates.render(source, names, where=f'state "{state.name}"', partials=rest.workflow.partials)


def holds(rest: Rest, condition: str) -> bool:
    """Evaluate a condition, which sees what the resting state's templates see."""
    return templates.holds(condition, _Names(_names(rest, rest.state), {}), where=f'the condition "{condition}"')


def cost_names(usage: Sequence[Usage]) -> dict[str, object]:
    """Return what templates know of costs."""
    total = total_cost(usage)
    return {
        "processCost": Decimal(format_cost(total or Decimal())),
        "processCostByModel": [
            {"model": model, "cost": Decimal(format_cost(cost))} for cost, _, model in usage if cost is not None
        ],
    }


def _names(rest: Rest, state: State) -> dict[str, Callable[[], object]]:
    process, chart = rest.process, rest.chart
    return {
        "vars": lambda: chart.vars,
        "state": lambda: state.name,
        "actor": lambda: state.actor or rest.state.actor,
        "stateDir": lambda: chart.state_dir,
        "file": lambda: chart.files.get(state.name, ""),
        "edges": lambda: [_edge_names(edge) for edge in chart.edges[state.name]],
        "startCommit": lambda: process.start,
        "reviewBase": lambda: rest.last_verdict,
        "windowBase": lambda: rest.review_base,
        "retainedBase": lambda: process.base.id,
        "currentCommit": lambda: process.tip.id,
        "previousCommit": lambda: next(iter(process.tip.parents), process.tip.id),
        "reviewHasComment": lambda: last_round_has_comment(rest),
        "processCost": lambda: cost_names(rest.usage())["processCost"],
        "processCostByModel": lambda: cost_names(rest.usage())["processCostByModel"],
        "configFiles": lambda: rest.config_files,
        "read": lambda: partial(_read, rest),
        "exists": lambda: partial(_exists, rest),
        "openQuestions": lambda: partial(_open_questions, rest),
        "showCommands": lambda: True,
        "steering": lambda: chart.roles,
        "pendingCode": lambda: rest.code(rest.changes, None),
        "changed": lambda: lambda path: rest.writes(posixpath.normpath(path)),
        "written": lambda: partial(_written, rest),
        "justWrote": lambda: partial(_just_wrote, rest),
        "lastVisit": lambda: _last_visit(rest, state),
        "queue": lambda: packages.queue(rest),
        "package": lambda: packages.current(rest),
        "packagesIn": lambda: partial(_packages_in, rest),
        "guideDraft": lambda: _guide_draft(rest),
        "changedSinceReview": lambda: changed_since_verdict(rest),
        "hasUnheardNote": lambda: bool(notes.unheard(rest)),
        "checks": lambda: f"{quote(rest.python)} -P -m gtd_drivers.checks",
        "command": lambda: render(rest, state.command, state, command="") if state.command else "",
        "hasRun": lambda: any(turn.run for turn in process.turns),
        "tested": lambda: tested.is_tested(rest),
        "redAtStart": lambda: bool(rest.receipt and rest.receipt.red_at_start),
        "hasEvidence": lambda: tested.has_evidence(rest),
        "evidence": lambda: _evidence_names(tested.evidence(rest)),
        "removesTests": lambda: "keepTests" in rest.state.flags and bool(tested.removed_tests(rest)),
        "removedTests": lambda: tested.removed_tests(rest),
    }


def _read(rest: Rest, path: str) -> str:
    if (text := rest.read(posixpath.normpath(path))) is None:
        raise RepositoryError(f"there is no file {path} to read")
    return text


def _exists(rest: Rest, path: str) -> bool:
    return rest.exists(posixpath.normpath(path))


def _written(rest: Rest, path: str) -> bool:
    path, turns = posixpath.normpath(path), rest.process.turns
    text = rest.read(path) or ""
    return bool(text.strip() and turns) and text != rest.read_committed(turns[0].commit.id, path)


def _just_wrote(rest: Rest, state: str, path: str) -> bool:
    path = posixpath.normpath(path)
    if rest.state.kind != "script":
        return rest.state.name == state and rest.writes(path)
    last = next((turn for turn in reversed(rest.process.turns) if rest.kind_of(turn.source) != "script"), None)
    if not last or last.source != state or last is rest.process.entry or not rest.exists(path):
        return False
    return any(change.path == path for change in rest.diff(last.commit.parents[0], last.commit.id))


def _last_visit(rest: Rest, state: State) -> str:
    return next(
        (turn.commit.id for turn in reversed(rest.process.turns) if turn.source == state.name != turn.target), ""
    )


def _packages_in(rest: Rest, path: str) -> Sequence[object]:
    from gtd.steering import plan

    return plan.packages(rest.read(posixpath.normpath(path)) or "")


def _guide_draft(rest: Rest) -> str:
    from gtd.steering import guide

    # A guide that nobody has read yet is still the best one.
    if rest.review_base != rest.last_verdict and (unseen := last_round(rest)):
        return guide_texts(rest, unseen)[0]
    return guide.empty(rest.head.tip, rest.review_base)


def _evidence_names(evidence: Evidence) -> dict[str, object]:
    return {**evidence._asdict(), "summary": evidence.summary}


def _open_questions(rest: Rest, path: str) -> list[str]:
    from gtd.steering.qa import unanswered

    return [question.title for question in unanswered(rest.read(posixpath.normpath(path)) or "")]


def _edge_names(edge: Edge) -> dict[str, str]:
    return {name: value or "" for name, value in edge._asdict().items()}


class _Names(Mapping[str, object]):
    """A template's `it`, which works out only what the template asks for."""

    def __init__(self, lazy: Mapping[str, Callable[[], object]], given: Mapping[str, object]) -> None:
        self._lazy = lazy
        self._given = given

    def __getitem__(self, name: str) -> object:
        return self._given[name] if name in self._given else self._lazy[name]()

    def __iter__(self) -> Iterator[str]:
        return iter(self._lazy)

    def __len__(self) -> int:
        return len(self._lazy)
