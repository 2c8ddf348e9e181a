"""Gates and stalls: where going on with no change is an answer, and so has to come from a person."""

from typing import Literal

import gtd
from gtd_drivers.loop import landing
from gtd_drivers.loop.context import Context
from gtd_drivers.loop.stop import Stop

Consent = Literal[
    "none",
    "shown",  # A person is watching: starting a run where an earlier one stopped for them is their answer.
    "given",
]


class Gatekeeper:
    """Holds a person's consent, which is good for one beat."""

    def __init__(self, consent: Consent) -> None:
        self.consent = consent
        self._attended = consent != "none"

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
        if not self.consents(context, position):
            how = "again" if self._attended else "with --accept"
            way = "ends" if decided.outcome in ("squash", "rewind") else f'goes on to "{decided.target}"'
            hint = f"If you run {how} and have changed nothing, the process {way}."
            raise self.show(context, position, Stop("gate", beat.content.rstrip(), "", hint))
        return await landing.land(context, decided)

    def consents(self, context: Context, position: gtd.Position) -> bool:
        """Return whether a person wants the process to go on from here as it stands."""
        return self.consent == "given" or (self.consent == "shown" and context.journal.notes.shown == position.tip)

    def show(self, context: Context, position: gtd.Position, stop: Stop) -> Stop:
        """Return the stop, noting that a person is about to see it."""
        if self._attended:
            context.journal.note(shown=position.tip)
        return stop
