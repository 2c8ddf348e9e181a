"""Telling a person that a run has stopped or waits, through their own command."""

from collections.abc import Mapping
from contextlib import suppress

import anyio

import gtd
from gtd_drivers import events
from gtd_drivers.record.option_names import as_options
from gtd_drivers.system.children import Child, Tail, run_child

_SECONDS = 10


async def notify(command: str, outcome: events.Outcome, engine: gtd.Engine, env: Mapping[str, str]) -> None:
    """Run the command with the outcome as JSON on stdin, keeping what it prints. Its failure changes nothing."""
    event = events.to_json(outcome._replace(message=as_options(outcome.message)))
    child = Child(["bash", "-c", command], engine.root, env, f"{event}\n", spare_daemons=True)
    output = Tail()
    with suppress(OSError):
        with anyio.move_on_after(_SECONDS):
            await run_child(child, output)
        (engine.git_dir / "gtd-notify.log").write_text(f"{output.text}\n", "utf-8")
