"""The fleet's status as a person or a program reads it."""

import json
import os
from collections.abc import Collection, Iterator, Sequence

from gtd_drivers.jobs.status import QUEUED, JobRecord, total_cost

HEADINGS = ("JOB", "STATUS", "STATE", "TURNS", "COST")
_MAX_LEAD = 200


def as_json(records: Sequence[JobRecord]) -> str:
    document = {"jobs": [record._asdict() for record in records], "cost": total_cost(records)}
    return json.dumps(document, separators=(",", ":"))


def as_text(records: Sequence[JobRecord], far: Collection[str] = ()) -> str:
    """Return a table, its totals, and what a person can do next; `far` names the jobs that are on Temporal."""
    if not records:
        return "There are no jobs. Make some with `gtd-fleet run SKETCH_FILE...`."
    rows = [HEADINGS, *map(cells, records)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n".join([*table, "", summary(records), *_troubles(records), *_advice(records, far)])


def cells(record: JobRecord) -> tuple[str, ...]:
    """Return a job's entries under `HEADINGS`."""
    why = f" ({record.reason})" if record.status == "blocked" and record.reason else ""
    status = QUEUED if record.reason == QUEUED else record.status + why
    state = record.state if record.state and record.status != "done" else "-"
    return record.name, status, state, str(record.turns), _dollars(record.cost)


def summary(records: Sequence[JobRecord]) -> str:
    statuses = [QUEUED if record.reason == QUEUED else record.status for record in records]
    counts = ", ".join(f"{statuses.count(status)} {status}" for status in sorted(set(statuses)))
    cost = total_cost(records)
    return f"{counts}; {'cost not reported' if cost is None else f'{_dollars(cost)} in all'}."


def _troubles(records: Sequence[JobRecord]) -> Iterator[str]:
    for record in records:
        if record.status in ("blocked", "error") and record.reason != "gate" and record.message:
            yield f"{record.name}: {_lead(record.message)}"


def _lead(message: str) -> str:
    """Return a message's first line, or, if that only announces the cause, as much of the whole as fits one line."""
    first = message.partition("\n")[0].rstrip()
    lead = " ".join((message if first.endswith(":") else first).split())
    if len(lead) > _MAX_LEAD:
        lead = f"{lead[:_MAX_LEAD]}…"
    return lead if lead.isprintable() else ascii(lead)


def _advice(records: Sequence[JobRecord], far: Collection[str]) -> Iterator[str]:
    for folder in sorted({os.path.dirname(record.worktree) for record in records if record.worktree}):
        yield f"Worktrees are in {folder}"
    statuses = {record.status for record in records}
    gates = {record.name for record in records if record.reason == "gate"}
    if gates.difference(far):
        yield "At a gate, `gtd next` in the job's worktree says what it asks. Answer there, then `gtd-fleet run`."
    if gates.intersection(far):
        yield "At a gate on Temporal, land your answer on the job's branch and push, then `gtd-fleet resume NAME`."
    if statuses & {"paused", "stopped"}:
        yield "To go on: `gtd-fleet resume NAME` if you paused or stopped it, and `gtd-fleet run`."
    if "done" in statuses:
        yield "When a job is done: `gtd-fleet merge NAME`, then `gtd-fleet remove NAME`."


def _dollars(cost: float | None) -> str:
    return "-" if cost is None else f"${cost:.2f}"
