"""Taking turns back, without losing them or refunding what they spent."""

from itertools import takewhile

from gtd.core import hazards, plan, retention, steps, turns
from gtd.core.history import Process, read_process
from gtd.core.litter import is_litter
from gtd.core.plan import Built, Plan
from gtd.core.rest import Rest
from gtd.core.undone import undo_trailers
from gtd.core.usage import by_model
from gtd.core.values import Turn
from gtd.core.wording import rows
from gtd.errors import Refusal, UsageError
from gtd.text import counted, printable
from gtd.workflow.model import HUMAN


def dropped_turns(rest: Rest, commit: str | None) -> tuple[Turn, ...]:
    """Return the turns from `commit` on, or from the last agent turn on; or raise why they may not be taken back."""
    hazards.require_settled_git(rest)
    if not rest.under_way:
        raise Refusal("cannot-undo", "no process is under way", "`gtd restore` undoes a squash or an abandon.")
    process = rest.process
    first = _named_turn(rest, commit) if commit is not None else _last_agent_turn(rest)
    if first is process.turns[0]:
        raise Refusal("cannot-undo", "that turn began the process", "End it with `gtd abandon | bash` instead.")
    since = takewhile(lambda later: later.id != first.commit.id, rest.reader.commits(rest.head.tip))
    if ordinary := [later for later in since if not turns.parse_turn(later, rest.workflow.actors | {HUMAN})]:
        raise Refusal(
            "cannot-undo",
            f"undoing that turn would drop these ordinary commits, which came after it:{hazards.commit_rows(ordinary)}",
            "Leave the agent a note about what to change instead.",
        )
    hazards.require_clean(rest, "cannot-undo", "undoing")
    return process.turns[process.turns.index(first) :]


def plan_undo(rest: Rest, dropped: tuple[Turn, ...]) -> Plan:
    """Put the branch on an empty commit above the last turn that stays."""
    kept = read_process(rest.reader, dropped[0].commit.parents[0], rest.workflow)
    subject = turns.subject(HUMAN, kept.state, kept.state)
    record, keep = retention.retain(rest, "undone", [(retention.KEPT, kept.tip.id)])
    rules = _rules_in_use(rest, kept)
    required = (
        *steps.prepare(rest),
        plan.BuildTree(kept.tip.tree),
        plan.BuildCommit(kept.tip.id, (turns.message(subject, _trailers(rest, kept, dropped)),)),
        plan.BuildTree(rest.process.tip.tree),
        record,
        *steps.move_and_switch(rest, "gtd: undo", Built.COMMIT, kept.tip.id, keep),
        *([plan.Revive(rules, rest.head.tip)] if rules else []),
        plan.Say(f"took back {counted(len(dropped), 'turn')}", _details(rest, kept, dropped, rules)),
    )
    if rules:
        return Plan(required)
    base = next((turn.commit.id for turn in reversed(rest.review_turns) if turn not in dropped), kept.start)
    return Plan(required, steps.window_after(rest, kept.state, subject, base, parent=kept.tip.id))


def _rules_in_use(rest: Rest, kept: Process) -> tuple[str, ...]:
    """Return the ignore files whose new lines hide files that are there. Without them, the next turn commits those."""
    changed = [path for _, path in rest.diff(kept.tip.id, rest.head.tip) if f"/{path}".endswith("/.gitignore")]
    if not changed:
        return ()
    before = {path: (rest.read_committed(kept.tip.id, path) or "").splitlines() for path in changed}
    hidden = [path for path in rest.reader.ignored() if not is_litter(path)]
    rules = {(rule.origin.rpartition(":")[0], rule.pattern) for rule in rest.reader.ignore_rules(hidden)}
    return tuple(sorted({file for file, pattern in rules if file in before and pattern not in before[file]}))


def _named_turn(rest: Rest, commit: str) -> Turn:
    wanted = rest.reader.resolve(commit)
    if turn := next((turn for turn in rest.process.turns if turn.commit.id == wanted), None):
        return turn
    raise UsageError(f"{printable(commit)} is no turn of the process under way", "`gtd log` lists its turns.")


def _last_agent_turn(rest: Rest) -> Turn:
    if by_agents := rest.process.turns_of_agents(rest.workflow):
        return by_agents[-1]
    raise Refusal("cannot-undo", "no agent has taken a turn yet", "To take back another turn, name its commit.")


def _trailers(rest: Rest, kept: Process, dropped: tuple[Turn, ...]) -> list[turns.Trailer]:
    process = rest.process
    agent_turns = process.agent_turns(rest.workflow) - kept.agent_turns(rest.workflow)
    earlier = (usage for undo in process.undos[len(kept.undos) :] for usage in undo.usage)
    spent = by_model([*(turn.usage for turn in dropped), *earlier])
    notes = (note._replace(heard=False) for turn in dropped for note in turn.notes)
    return [*undo_trailers(rest.head.tip, agent_turns, spent), *turns.note_trailers(notes)]


def _details(rest: Rest, kept: Process, dropped: tuple[Turn, ...], rules: tuple[str, ...]) -> str:
    listed = hazards.commit_rows([turn.commit for turn in dropped])
    # A file that the person saved during an agent's turn went into that turn, and leaves with it.
    if code := [path for path in rest.code(rest.diff(kept.tip.id, rest.head.tip), None) if path not in rules]:
        command = f"git restore --source={rest.head.tip} -- PATH"
        listed += f"\nTheir changes to these files are gone from the tree:{rows(code)}\nTo bring one back:\n  {command}"
    caution = f"\nThese stay, uncommitted, since they hide files that are there now:{rows(rules)}" if rules else ""
    if rest.reader.is_pushed(dropped[0].commit.id):
        caution += "\nThey were already pushed, so the next push must be forced: git push --force-with-lease"
    return f"{listed}\nThey are retained: `gtd log COMMIT` shows each. The agent starts a new conversation.{caution}"
