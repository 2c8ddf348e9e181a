"""The fleet's status as a person or a program reads it."""

import json
import os
from collections.abc import Iterator, Sequence

from gtd_drivers.jobs.status import ABANDONED, QUEUED, RED_BASELINE, JobRecord, total_cost
from gtd_drivers.record.money import dollars
from gtd_drivers.record.option_names import as_options

HEADINGS = ("JOB", "STATUS", "STATE", "TURNS", "COST")
_MAX_LEAD = 200


def as_json(records: Sequence[JobRecord]) -> str:
    document = {"jobs": [record._asdict() for record in records], "cost": total_cost(records)}
    return json.dumps(document, separators=(",", ":"))


def as_text(records: Sequence[JobRecord]) -> str:
    """Return a table, its totals, and what a person can do next."""
    if not records:
        return "There are no jobs. Make some with `gtd-fleet add NAME SKETCH` or `gtd-fleet run SKETCH_FILE...`."
    rows = [HEADINGS, *map(cells, records)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n".join([*table, "", summary(records), *_troubles(records), *_advice(records)])


def cells(record: JobRecord) -> tuple[str, ...]:
    """Return a job's entries under `HEADINGS`."""
    detail = record.reason if record.status == "blocked" or record.reason == ABANDONED else record.merge
    status = QUEUED if record.reason == QUEUED else record.status + (f" ({detail})" if detail else "")
    state = record.state if record.state and not record.is_over else "-"
    return record.name, status, state, str(record.turns), _dollars(record.cost)


def summary(records: Sequence[JobRecord]) -> str:
    statuses = [QUEUED if record.reason == QUEUED else record.status for record in records]
    counts = ", ".join(f"{statuses.count(status)} {status}" for status in sorted(set(statuses)))
    cost = total_cost(records)
    return f"{counts}; {'cost not reported' if cost is None else f'{_dollars(cost)} in all'}."


def _troubles(records: Sequence[JobRecord]) -> Iterator[str]:
    for record in records:
        if record.status in ("blocked", "error") and record.reason != "gate" and record.message:
            yield f"{record.name}: {_lead(as_options(record.message))}"
    if red := [record.name for record in records if record.has_red_baseline]:
        yield f"The tests failed before any change in {', '.join(red)}. {RED_BASELINE}"
        yield f"To try again: `gtd-fleet resume --accept {' '.join(red)}`, and `gtd-fleet run`."


def _lead(message: str) -> str:
    """Return a message's first line, or, if that only announces the cause, as much of the whole as fits one line."""
    first = message.partition("\n")[0].rstrip()
    lead = " ".join((message if first.endswith(":") else first).split())
    if len(lead) > _MAX_LEAD:
        lead = f"{lead[:_MAX_LEAD]}…"
    return lead if lead.isprintable() else ascii(lead)


def _advice(records: Sequence[JobRecord]) -> Iterator[str]:
    for folder in sorted({os.path.dirname(record.worktree) for record in records if record.worktree}):
        yield f"Worktrees are in {folder}"
    gates = {record.host for record in records if record.reason == "gate"}
    merges = {record.merge for record in records}
    if "local" in gates:
        yield "To see what a job is waiting for: `gtd-fleet gate NAME`."
    if "temporal" in gates:
        yield "At a gate on Temporal, land your answer on the job's branch and push, then `gtd-fleet resume NAME`."
    if any(record.status in ("paused", "stopped") and not record.is_over for record in records):
        yield "To go on: `gtd-fleet run`, after `gtd-fleet resume NAME` if you paused or stopped the job."
    if "unmerged" in merges:
        yield "To bring a finished job in: `gtd-fleet merge NAME`."
    if "conflicting" in merges:
        yield "To resolve a conflict: `git rebase BRANCH` in the job's worktree, then `gtd-fleet merge NAME`."
    if any(record.is_over and record.merge in (None, "merged") for record in records):
        yield "To clear away a job that is merged or left no commit: `gtd-fleet remove NAME`."


def _dollars(cost: float | None) -> str:
    return "-" if cost is None else dollars(cost)
