"""Turning sketch files into new jobs. A mistake in any of them makes none."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import gtd
from gtd_drivers.jobs.checkout import Checkout
from gtd_drivers.jobs.refs import Brief, Job, draft_jobs, name_for, unmade
from gtd_drivers.jobs.status import StatusReader
from gtd_drivers.loop import sketch
from gtd_drivers.system.git import HEADS


def read_briefs(files: Sequence[Path], entry: str | None, variables: Mapping[str, str]) -> dict[str, Brief]:
    """Return the brief of each file, under the name of its job."""
    if variables and entry is None:
        raise gtd.UsageError("--var needs --entry or --quick")
    if entry is not None and not files:
        raise gtd.UsageError("--quick and --entry say where new jobs start, so they need a sketch file")
    briefs, sources = {}, dict[str, Path]()
    for file in files:
        if not (name := name_for(file.stem)):
            raise gtd.UsageError(f"no job can be named after {file}", "Give the file a name with a letter or a digit.")
        if (other := sources.setdefault(name.casefold(), file)).resolve() != file.resolve():
            raise gtd.UsageError(f"{other} and {file} would both make the job {name}", "Rename one of them.")
        if not (text := sketch.read(file)).strip():
            raise gtd.UsageError(f"the sketch in {file} is empty", "Say in a few words what you want done.")
        briefs[name] = Brief(text, entry, variables)
    return briefs


def new_jobs(checkout: Checkout, briefs: Mapping[str, Brief], existing: Mapping[str, Job]) -> list[Job]:
    """Return jobs that start from HEAD, for the briefs that have none; the caller gives them their refs."""
    if not (briefs := unmade(checkout.git, briefs, existing)):
        return []
    engine = checkout.engine()
    position = engine.status().position
    onto = position.branch and position.branch.removeprefix(HEADS)
    StatusReader(checkout).require_no_process(onto or "HEAD", position.tip)
    _, entry, variables, _ = next(iter(briefs.values()))
    if entry is not None:
        # Only the arguments are in question: a refusal is about this checkout, which the jobs do not share.
        with suppress(gtd.Refusal):
            engine.enter(entry, variables)
    return draft_jobs(checkout.git, {name: brief._replace(onto=onto) for name, brief in briefs.items()}, position.tip)
