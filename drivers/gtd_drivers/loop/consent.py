"""Gates and stalls: where going on with no change is an answer, and so has to come from a person."""

from collections.abc import Callable
from typing import Literal

import gtd
from gtd_drivers.loop import landing
from gtd_drivers.loop.context import Context
from gtd_drivers.loop.stop import Stop
from gtd_drivers.record import terms

Consent = Literal[
    "none",
    "watching",  # A person is watching, who started the run to say something else: that answers no gate.
    "shown",  # A person is watching: starting a run where an earlier one stopped for them is their answer.
    "given",
]


class Gatekeeper:
    """Holds a person's consent, which is good for one beat; `require_person` raises if no person can be giving it."""

    def __init__(self, consent: Consent, require_person: Callable[[], None]) -> None:
        self.consent = consent
        self._attended = consent != "none"
        self._require_person = require_person

    async def at_gate(self, context: Context, beat: gtd.Beat) -> gtd.Landing:
        """Land a gate at which nothing was changed, or stop to show it."""
        position = beat.position
        try:
            decided = await landing.decide(context)
        except gtd.Refusal as refusal:
            raise Stop("gate", beat.content, str(refusal)) from refusal
        if decided.outcome == "nothing":
            # This is how a clone that rests at a review gets its window.
            if decided.scripts.optional:
                await landing.land(context, decided)
            raise Stop("gate" if position.turns else "idle", beat.content)
        if not self.consents(context, beat):
            way = "ends" if decided.outcome in ("squash", "rewind") else "goes on"
            raise self._show(context, beat, "gate", f"the process {way}")
        return await landing.land(context, decided)

    def at_stall(self, context: Context, beat: gtd.Beat) -> Stop:
        """Return the stop that shows a stall."""
        if beat.position.interrupted:
            return Stop("stalled", beat.content)
        return self._show(context, beat, "stalled", "the turn is tried once more")

    def consents(self, context: Context, beat: gtd.Beat) -> bool:
        """Return whether a person wants the process to go on from here as it stands."""
        rerun_counts = self.consent == "shown" or (self.consent == "watching" and beat.kind == "stalled")
        if self.consent == "given" or (rerun_counts and context.journal.notes.shown == beat.position.tip):
            self._require_person()
            return True
        return False

    def _show(self, context: Context, beat: gtd.Beat, reason: Literal["gate", "stalled"], effect: str) -> Stop:
        if self._attended:
            context.journal.note(shown=beat.position.tip)
        how = "again" if self._attended else f"with {terms.ACCEPT}"
        return Stop(reason, beat.content.rstrip(), "", f"If you run {how} and have changed nothing, {effect}.")
