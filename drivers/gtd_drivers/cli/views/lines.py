"""The lines that tell a person what a run did, the same at a terminal and in a pipe."""

import re
import sys
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Any, NamedTuple

import gtd
from gtd_drivers import events
from gtd_drivers.events import Outcome
from gtd_drivers.record.money import dollars
from gtd_drivers.record.option_names import as_options
from gtd_drivers.record.progress import Progress

if TYPE_CHECKING:
    from gtd_drivers.loop.gates.gate import Gate

_COLOURING = re.compile(r"\x1b\[[0-9;]*m|\r(?=\n)")
# Control characters, the marks that reorder text, and what stands for bytes that are not UTF-8.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Line(NamedTuple):
    """Text with a rich style; `trouble` belongs on stderr."""

    text: str
    style: str = ""
    trouble: bool = False


class Narrator:
    """Turns events into lines; `announce_beats` is for where no status line says what is going on."""

    def __init__(self, *, announce_beats: bool) -> None:
        self.progress = Progress()
        self._announce_beats = announce_beats
        self._run_started = self._beat_started = time.monotonic()
        self._beat: events.BeatStart | None = None

    def lines(self, event: events.Event) -> list[Line]:
        """Return what there is to say about an event, safe for a terminal."""
        self.progress(event)
        return [line._replace(text=harmless(line.text)) for line in self._lines(for_command(event))]

    def _lines(self, event: events.Event) -> Iterator[Line]:
        match event:
            case events.RunStart():
                self._beat, self._run_started = None, time.monotonic()
                yield from _opening(event) if event.agent else ()
            case events.BeatStart():
                self._beat_started, self._beat = time.monotonic(), event
                yield from (Line(f"Answered {question!r}: {answer}") for question, answer in event.answers)
                if self._announce_beats and event.kind in ("script", "prompt"):
                    yield Line(f"… {self.progress.summary}")
            case events.Retry():
                yield Line(_retry(event), "yellow")
            case events.Notice():
                yield Line(event.message, "yellow", trouble=True)
            case events.Landed():
                yield from self._landed(event)
            case events.Waiting():
                yield from (Line(""), self._your_turn(), Line(event.message))
            case events.Outcome():
                yield from self._ending(event)

    def _landed(self, event: events.Landed) -> Iterator[Line]:
        if event.sketch and event.changes:
            yield Line(f"Taking these changes as the sketch:{gtd.rows(event.changes)}")
        elif self._kind == "capture" and len(event.changes) > 1:
            # A stray file can turn a sign-off into a comment.
            yield Line(f"Taking these changes as your answer:{gtd.rows(event.changes)}")
        line = f"{self._done(event)}{_result(event)}{self._details(event)}"
        if event.outcome == "attempt":
            yield Line(f"○ {line}", "yellow")
        elif event.green is False:
            yield Line(f"✗ {line}", "red")
        else:
            is_bookkeeping = self._kind == "script" and event.green is None
            yield Line(f"✓ {line}", "dim" if is_bookkeeping else "green")
        if event.notes:
            yield Line(indent(event.notes, "  "))

    @property
    def _kind(self) -> str | None:
        return self._beat.kind if self._beat else None

    def _details(self, event: events.Landed) -> str:
        seconds = time.monotonic() - self._beat_started
        facts = (
            self._kind == "prompt" and event.changes and _count(len(event.changes), "file"),
            seconds >= 1 and duration(seconds),
            event.cost is not None and self._dollars(event.cost),
            event.cost is None and event.tokens and _count(sum(event.tokens), "token"),
        )
        known = ", ".join(fact for fact in facts if fact)
        return f" ({known})" if known else ""

    def _done(self, event: events.Landed) -> str:
        """Say what the beat that has landed was; only one with no label goes by its states."""
        if event.sketch:
            return "Started"
        if not (self._beat and self._beat.label):
            return event.state if event.state == event.target else f"{event.state} → {event.target}"
        if self._beat.kind in ("capture", "message"):
            return "Took your answer"
        package = self._beat.package
        which = f" · package {package.number} of {package.total}" if package and package.total > 1 else ""
        return f"{self._beat.label}{which}"

    def _dollars(self, cost: Decimal) -> str:
        return dollars(cost, estimated=self.progress.estimated)

    def _your_turn(self) -> Line:
        return Line(f"Your turn: {self.progress.label}", "bold cyan")

    def _ending(self, outcome: Outcome) -> Iterator[Line]:
        trouble = outcome.exit_code() != 0
        if outcome.state:
            yield Line("", trouble=trouble)
        if outcome.reason == "gate":
            yield self._your_turn()
        elif self._beat and trouble and outcome.reason != "stalled":
            yield Line(f"Stopped: {self._beat.label or self._beat.state}", "bold red", trouble)
        prefix = "gtd-loop: " if trouble and not self._beat else ""
        yield Line(f"{prefix}{outcome.message}", "bold green" if outcome.reason == "complete" else "", trouble)
        if outcome.gate and not outcome.job and (shortcut := _shortcut(outcome.gate)):
            yield Line(shortcut, "dim", trouble)
        if outcome.turns or outcome.cost is not None:
            cost = "cost not reported" if outcome.cost is None else self._dollars(outcome.cost)
            elapsed = duration(time.monotonic() - self._run_started)
            yield Line(f"\nThis process: {_count(outcome.turns, 'agent turn')}, {cost}. This run: {elapsed}.", "dim")


def harmless(text: str) -> str:
    """Return text that cannot give a terminal orders."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], _COLOURING.sub("", text))


def one_line(text: str) -> str:
    """Return the start of a text as one harmless line."""
    return harmless(" ".join(text[:500].split()))


def for_command(event: events.Event) -> events.Event:
    """Return an event whose messages name a command's options, where they named the library's arguments."""
    texts = {name: getattr(event, name, None) for name in ("message", "failure", "notes")}
    respelled: dict[str, Any] = {name: as_options(text) for name, text in texts.items() if text}
    return event._replace(**respelled)


def duration(seconds: float) -> str:
    """Spell a span of time as a clock does."""
    return str(timedelta(seconds=int(seconds))).removeprefix("0:")


def _opening(event: events.RunStart) -> Iterator[Line]:
    limits = f"{dollars(event.max_cost or Decimal())} and {_count(event.max_turns or 0, 'turn')}"
    log = (event.log or "").removeprefix(f"{Path.cwd()}/")
    yield Line(f"Agent: {event.agent}. Limits: {limits} per process.{log and f' Log: {log}'}", "dim")
    if event.test_command:
        yield Line(f"Tests: {event.test_command}", "dim")
    if event.permissions == "full":
        warning = f"Full permissions, set by {event.permissions_origin}: the agent may run any command as you."
        yield Line(warning, "bold yellow", trouble=True)


def _result(event: events.Landed) -> str:
    if event.outcome == "attempt":
        return ": nothing changed"
    return {True: ": green", False: ": red", None: ""}[event.green]


def _shortcut(gate: "Gate") -> str | None:
    if gate.review:
        return f"Or with no editor: `gtd-loop --approve {gate.tip[:12]}`, or `gtd-loop --note TEXT`."
    if gate.questions:
        return "Or with no editor: `gtd gate` shows the options, and `gtd-loop --answer 'TITLE=TEXT'` answers."
    return None


def _retry(event: events.Retry) -> str:
    cause = event.message.strip().partition("\n")[0].rstrip(":")
    if event.reason not in ("transient", "usage-limit"):
        return f"↻ Asking the agent to mend its turn (try {event.attempt}): {cause}"
    until = datetime.now() + timedelta(seconds=event.wait)
    return f"↻ Trying again in {duration(event.wait)}, at {until:%H:%M:%S}: {cause}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def print_line(line: Line) -> None:
    print(line.text, file=sys.stderr if line.trouble else sys.stdout, flush=True)
