"""Turning sketches into new jobs. A mistake in any of them makes none."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import gtd
from gtd_drivers.jobs.checkout import Checkout
from gtd_drivers.jobs.refs import Brief, JobRefs, draft_jobs, name_for, without_jobs
from gtd_drivers.jobs.status import StatusReader
from gtd_drivers.loop import sketch
from gtd_drivers.system.git import HEADS


def read_sketches(files: Sequence[Path]) -> dict[str, str]:
    """Return the sketch in each file, under the name of its job."""
    sketches, sources = {}, dict[str, Path]()
    for file in files:
        if not (name := name_for(file.stem)):
            raise gtd.UsageError(f"no job can be named after {file}", "Give the file a name with a letter or a digit.")
        if (other := sources.setdefault(name.casefold(), file)).resolve() != file.resolve():
            raise gtd.UsageError(f"{other} and {file} would both make the job {name}", "Rename one of them.")
        if not (text := sketch.read(file)).strip():
            raise gtd.UsageError(f"the sketch in {file} is empty", "Say in a few words what you want done.")
        sketches[name] = text
    return sketches


def make_briefs(sketches: Mapping[str, str], entry: str | None, variables: Mapping[str, str]) -> dict[str, Brief]:
    """Return the brief of each named sketch."""
    for name, text in sketches.items():
        if not name or name != name_for(name):
            hint = f"Use letters, digits, dots and dashes, as in {name_for(name) or 'fix-login'}."
            raise gtd.UsageError(f"{name!r} cannot name a job, which is a branch and a folder too", hint)
        if not text.strip():
            raise gtd.UsageError(f"the sketch of {name} is empty", "Say in a few words what you want done.")
    return {name: Brief(text, entry, dict(variables)) for name, text in sketches.items()}


def new_jobs(checkout: Checkout, briefs: Mapping[str, Brief], existing: Mapping[str, JobRefs]) -> list[JobRefs]:
    """Return jobs that start from HEAD, for the briefs that have none; the caller gives them their refs."""
    if not (briefs := without_jobs(checkout.git, briefs, existing)):
        return []
    engine = checkout.engine()
    position = engine.position()
    onto = position.branch and position.branch.removeprefix(HEADS)
    StatusReader(checkout).require_no_process(onto or "HEAD", position.tip)
    _, entry, variables, _ = next(iter(briefs.values()))
    # Only the arguments are in question: a refusal is about this checkout, which the jobs do not share.
    with suppress(gtd.Refusal):
        if entry is not None:
            engine.enter(entry, variables)
        elif variables:
            engine.land(variables=variables)
    return draft_jobs(checkout.git, {name: brief._replace(onto=onto) for name, brief in briefs.items()}, position.tip)
