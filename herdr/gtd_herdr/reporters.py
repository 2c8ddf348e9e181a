"""Status for herdr and tmux, sent from a thread so that a multiplexer in trouble never holds a run up."""

import os
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Literal, NamedTuple

from gtd_drivers import Outcome, Progress, events

TIMEOUT_SECONDS = 1.5
_MAX_SUMMARY = 80


class PaneStatus(NamedTuple):
    """What a pane shows."""

    state: Literal["working", "blocked", "idle"]
    summary: str


class PaneReporter(ABC):
    """A listener that keeps one pane's status up to date. The last status stays after the run."""

    def __init__(self, pane: str, env: Mapping[str, str] | None = None) -> None:
        self.pane = pane
        self.env = dict(os.environ if env is None else env)
        self._progress = Progress()
        self._status: PaneStatus | None = None
        self._sender = ThreadPoolExecutor(max_workers=1)
        self._sending: Future[None] | None = None

    def __call__(self, event: events.Event) -> None:
        self._progress(event)
        status = self._status_after(event)
        if status != self._status:
            # Only the newest is worth sending, but a pane must learn that a run began, however short it is.
            if self._sending and self._status and self._status.state == status.state:
                self._sending.cancel()
            self._status, self._sending = status, self._sender.submit(self._send, status)

    def flush(self) -> None:
        """Wait until the newest status has been sent or given up on."""
        if self._sending:
            wait([self._sending])

    @abstractmethod
    def commands(self, status: PaneStatus) -> Iterator[list[str]]:
        """Yield the command lines that show a status."""

    def _status_after(self, event: events.Event) -> PaneStatus:
        if isinstance(event, events.Outcome):
            return self._ending(event)
        return PaneStatus(
            "blocked" if isinstance(event, events.Waiting) else "working", _one_line(self._progress.summary)
        )

    def _ending(self, outcome: Outcome) -> PaneStatus:
        # A finished process waits for a person too, at the first state, so only a pause before other work is idle.
        needs_person = outcome.exit_code(headless=True) != 0 or outcome.actor == "human"
        if outcome.reason == "complete":
            self._progress.label = "Done"
        lead = "" if outcome.reason in ("gate", "idle", "complete") else f"{outcome.reason}: "
        return PaneStatus("blocked" if needs_person else "idle", _one_line(lead + self._progress.summary))

    def _send(self, status: PaneStatus) -> None:
        quiet = subprocess.DEVNULL
        with suppress(OSError, subprocess.TimeoutExpired):
            for argv in self.commands(status):
                subprocess.run(argv, env=self.env, stdin=quiet, stdout=quiet, stderr=quiet, timeout=TIMEOUT_SECONDS)


class Herdr(PaneReporter):
    """Reports to a herdr pane, as the agent `gtd` with the token `summary`."""

    def commands(self, status: PaneStatus) -> Iterator[list[str]]:
        herdr = self.env.get("HERDR_BIN_PATH") or "herdr"
        # herdr drops a report whose number is not above the last, also of an earlier run.
        order = ["--seq", str(time.time_ns())]
        state = ["--source", "custom:gtd", "--agent", "gtd", "--state", status.state, "--message", status.summary]
        yield [herdr, "pane", "report-agent", self.pane, *state, *order]
        token = ["--source", "custom:gtd-display", "--token", f"summary={status.summary}"]
        yield [herdr, "pane", "report-metadata", self.pane, *token, *order]


class Tmux(PaneReporter):
    """Sets the option `@gtd_status` of a tmux pane, on the server that `TMUX` names."""

    def commands(self, status: PaneStatus) -> Iterator[list[str]]:
        # tmux reads `#[` in a status line as a style, and a final `;` as the end of the command.
        summary = status.summary.replace("#", "##").rstrip(";")
        yield ["tmux", "set-option", "-p", "-t", self.pane, "@gtd_status", f"{status.state}: {summary}"]


def detect(env: Mapping[str, str]) -> list[PaneReporter]:
    """Return a reporter for each multiplexer that this environment is a pane of."""
    panes = ((Herdr, env.get("HERDR_PANE_ID")), (Tmux, env.get("TMUX") and env.get("TMUX_PANE")))
    return [kind(pane, env) for kind, pane in panes if pane]


def _one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))[:_MAX_SUMMARY]
