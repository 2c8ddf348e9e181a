"""What a person says to a process on the command line: answers, notes, a sign-off or an acceptance."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import gtd
from gtd_drivers.loop.gates.answers import parse_answers
from gtd_drivers.loop.gates.consent import Consent
from gtd_drivers.loop.gates.gate import Gate, note, read_gate
from gtd_drivers.loop.gates.signals import GateSignals
from gtd_drivers.loop.sketch import Start
from gtd_drivers.system.lock import is_held


class Actions(NamedTuple):
    """The values of `--answer`, `--note`, `--approve` and `--accept`."""

    answers: Sequence[str]
    notes: Sequence[str]
    approve: str | None
    accept: bool

    @property
    def say_something(self) -> bool:
        return bool(self.answers or self.notes or self.approve is not None)

    def require_coherent(self, start: Start) -> None:
        """Refuse options that contradict each other."""
        if self.say_something and start.wanted:
            raise gtd.UsageError("--answer, --note and --approve are for a process under way, and not for a start")
        if self.approve is not None and (self.answers or self.notes or self.accept):
            raise gtd.UsageError("--approve signs off the work as it is, so it goes with no answer, note or --accept")
        if self.answers and self.accept:
            raise gtd.UsageError("--accept goes on with nothing changed, so it goes with no --answer")
        if not all(text.strip() for text in self.notes):
            raise gtd.UsageError("the note is empty")

    def consent(self, *, watching: bool) -> Consent:
        """Return how far starting the command is a person's consent."""
        if self.accept:
            return "given"
        if not watching:
            return "none"
        return "watching" if self.say_something else "shown"

    async def carry_out(self, tell: Callable[[str], object]) -> bool:
        """Act, and return whether another run is at work here, which takes it from there."""
        if not (self.say_something or self.accept):
            return False
        git_dir = gtd.Engine(one_shot=True).git_dir
        taken_over = is_held(git_dir) or GateSignals(git_dir).has_listener()
        if self.approve is not None:
            gate = await _gate("approve")
            gate.require(tip=self.approve)
            await gate.approve()
        elif self.answers:
            gate = await _gate("answer")
            gate.require_kind("questions")
            answers = parse_answers(gate.questions, self.answers)
            # The notes go first: the answers wake a run that waits.
            await self._leave_notes()
            await gate.answer(answers)
        else:
            await self._leave_notes()
            if self.accept and taken_over:
                await (await _gate("accept")).accept()
            elif not self.accept and (waiting := await read_gate()) and not waiting.takes_notes:
                tell("Noted for the next agent turn. A note does not answer this gate, so it still waits for you.")
        return taken_over

    async def _leave_notes(self) -> None:
        if self.notes:
            await note(".", "\n\n".join(self.notes))


async def _gate(verb: str) -> Gate:
    if gate := await read_gate():
        return gate
    raise gtd.UsageError(f"there is nothing to {verb}: no process waits at a gate", "`gtd status` says where it is.")
