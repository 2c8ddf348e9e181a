"""The page, as `gtd visualize`, `gtd-loop --web` and `gtd-fleet run --web` serve it."""

import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import anyio

from gtd_drivers.cli.running import until_signalled
from gtd_drivers.events import Outcome
from gtd_drivers.web.server import Page, serving
from gtd_drivers.web.subjects import DrivenWorktree, ShownWorktree, Subject

if TYPE_CHECKING:
    from gtd_drivers.fleet.fleet import Fleet


class PageOptions(NamedTuple):
    """`headless` keeps stdout for events."""

    port: int | None = None
    open_browser: bool = True
    headless: bool = False

    def say(self, line: str) -> None:
        print(line, file=sys.stderr if self.headless else sys.stdout, flush=True)


def show_page(options: PageOptions) -> int:
    """Serve the page without its controls until a signal, and return the exit status."""

    async def serve() -> int:
        async with _page(ShownWorktree(Path.cwd(), os.environ), options):
            await anyio.sleep_forever()
        return 0

    return until_signalled(serve)


async def loop_page(
    start: Callable[[], Awaitable[Outcome]], resume: Callable[[bool], Awaitable[Outcome]], options: PageOptions
) -> Outcome:
    """Run the loop, and again whenever the page says so, until the process is complete and nobody is looking."""
    subject = DrivenWorktree(Path.cwd(), os.environ)
    async with _page(subject, options) as page:
        outcome = await subject.start(start)
        if outcome and outcome.reason in ("refused", "error") and not (await subject.history(None)).under_way:
            return outcome  # It could not begin, and no later run would have the sketch.
        while not (outcome and outcome.reason == "complete"):
            options.say("Waiting for you on the page. Ctrl-C leaves the process as it is.")
            outcome = await subject.resume(resume, at_gate=bool(outcome and outcome.gate))
        if page.viewers:
            options.say("Close the page or press Ctrl-C to finish.")
            await page.viewers.gone()
    return outcome


def fleet_page(fleet: "Fleet", options: PageOptions) -> AbstractAsyncContextManager[Page]:
    """Serve the page for the length of an `async with`, inside which the fleet's jobs are to be started."""
    from gtd_drivers.web.fleet import DrivenFleet

    return _page(DrivenFleet(fleet), options)


@asynccontextmanager
async def _page(subject: Subject, options: PageOptions) -> AsyncIterator[Page]:
    async with serving(subject, options.port) as page:
        options.say(f"Serving {page.address} until you press Ctrl-C.")
        if options.open_browser:
            await page.open_browser()
        yield page
