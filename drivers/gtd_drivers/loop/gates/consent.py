"""Gates and stalls: where going on with no change is an answer, and so has to come from a person."""

from collections.abc import Mapping
from typing import Literal

import gtd
from gtd_drivers.loop import landing
from gtd_drivers.loop.context import Context
from gtd_drivers.loop.gates.person import require_person
from gtd_drivers.loop.stop import Stop
from gtd_drivers.record.option_names import ACCEPT

Consent = Literal[
    "none",
    "watching",  # A person is watching, who started the run to say something else: that answers no gate.
    "shown",  # A person is watching: starting a run where an earlier one stopped for them is their answer.
    "given",
]


class AtGate(Stop):
    """The stop at a gate: what a terminal is told, why the gate cannot be passed as it is, or how it can."""

    def __init__(self, message: str, *, refusal: str = "", hint: str = "") -> None:
        super().__init__("gate", paragraphs(message, refusal, hint))
        self.refusal = refusal
        self.hint = hint


class ConsentCheck:
    """Holds a person's consent, which is good for one beat."""

    def __init__(self, consent: Consent, env: Mapping[str, str]) -> None:
        self.consent = consent
        self._attended = consent != "none"
        self._env = env

    async def at_gate(self, context: Context, beat: gtd.Beat) -> gtd.Landing:
        """Land a gate at which nothing was changed, or stop to show it."""
        try:
            decided = await landing.decide(context)
        except gtd.Refusal as refusal:
            raise AtGate(beat.content, refusal=str(refusal)) from refusal
        if decided.outcome == "nothing":
            # This is how a clone that rests at a review gets its window.
            if decided.scripts.optional:
                await landing.land(context, decided)
            raise AtGate(beat.content) if beat.position.turns else Stop("idle", beat.content)
        if not self.consents(context, beat):
            way = "ends" if decided.outcome in ("squash", "rewind") else "goes on"
            raise AtGate(beat.content, hint=self._offer(context, beat, f"the process {way}"))
        return await landing.land(context, decided)

    def at_stall(self, context: Context, beat: gtd.Beat) -> Stop:
        """Return the stop that shows a stall."""
        hint = "" if beat.position.interrupted else self._offer(context, beat, "the turn is tried once more")
        return Stop("stalled", paragraphs(beat.content, hint))

    def consents(self, context: Context, beat: gtd.Beat) -> bool:
        """Return whether a person wants the process to go on from here as it stands."""
        rerun_counts = self.consent == "shown" or (self.consent == "watching" and beat.kind == "stalled")
        if self.consent == "given" or (rerun_counts and context.journal.record.shown == beat.position.tip):
            require_person(context.workspace.common_dir, self._env)
            return True
        return False

    def _offer(self, context: Context, beat: gtd.Beat, effect: str) -> str:
        """Return how to consent, noting that a person is about to read it."""
        if self._attended:
            context.journal.update(shown=beat.position.tip)
        how = "again" if self._attended else f"with {ACCEPT}"
        return f"If you run {how} and have changed nothing, {effect}."


def paragraphs(*texts: str) -> str:
    """Join the texts that are not empty."""
    return "\n\n".join(text.strip("\n") for text in texts if text)
