"""How far a run has come, for anything that shows its status."""

import time
from decimal import Decimal

import gtd
from gtd_drivers import events
from gtd_drivers.record.money import dollars


class Progress:
    """A listener that keeps what a status line shows; times are those of `time.monotonic`."""

    def __init__(self) -> None:
        self.state: str | None = None
        self.label = "Starting"
        self.package: gtd.Package | None = None
        self.cost: Decimal | None = None
        self.estimated = False
        """Whether some of the cost was worked out from tokens."""
        self.turns = 0
        self.started = time.monotonic()
        self.waiting_until: float | None = None
        self._tools: dict[str, str] = {}
        self._prompted = False

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.RunStart() | events.Outcome():
                self.state, self.cost, self.turns, self.waiting_until = event.state, event.cost, event.turns, None
                self.estimated = event.estimated
            case events.BeatStart():
                self.state, self.cost, self.turns = event.state, event.cost, event.turns
                self.label, self.package = event.label or event.state, event.package
                self._prompted = event.kind == "prompt"
            case events.ToolStarted():
                self._tools[event.id] = f"{event.name} {event.detail}".strip()
            case events.ToolEnded():
                self._tools.pop(event.id, None)
            case events.Retry():
                self.waiting_until = time.monotonic() + event.wait
            case events.AgentStart():
                self.waiting_until = None
            case events.AgentEnd():
                self._tools.clear()
                self.estimated |= event.estimated
                if event.cost is not None:
                    self.cost = event.cost + (self.cost or 0)
            case events.Landed():
                self.state, self.turns = event.target, self.turns + self._prompted

    @property
    def tool(self) -> str | None:
        """The tool that the agent began to use last, if it still does."""
        return next(reversed(list(self._tools.values())), None)

    @property
    def summary(self) -> str:
        """The label, the package and the spend, in a few words."""
        package = self.package and f"package {self.package.number} of {self.package.total}"
        cost = None if self.cost is None else dollars(self.cost, estimated=self.estimated)
        return " · ".join(filter(None, (self.label, package, cost)))
