"""The fleet's status as a person or a program reads it."""

import json
from collections.abc import Sequence

from gtd_drivers.fleet.status import Record, total_cost

HEADINGS = ("JOB", "STATUS", "STATE", "TURNS", "COST")


def as_json(records: Sequence[Record]) -> str:
    document = {"jobs": [record._asdict() for record in records], "cost": total_cost(records)}
    return json.dumps(document, separators=(",", ":"))


def as_text(records: Sequence[Record]) -> str:
    """Return a table, its totals, and what a person can do next."""
    if not records:
        return "There are no jobs. Make some with `gtd-fleet run SKETCH_FILE...`."
    rows = [(*HEADINGS, "WORKTREE"), *((*cells(record), record.worktree or "-") for record in records)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n".join([*lines, "", summary(records), *_advice(records)])


def cells(record: Record) -> tuple[str, ...]:
    """Return a job's entries under `HEADINGS`."""
    why = f" ({record.reason})" if record.status == "blocked" and record.reason else ""
    state = record.state if record.state and record.status != "done" else "-"
    return record.name, record.status + why, state, str(record.turns), _dollars(record.cost)


def summary(records: Sequence[Record]) -> str:
    statuses = [record.status for record in records]
    counts = ", ".join(f"{statuses.count(status)} {status}" for status in sorted(set(statuses)))
    cost = total_cost(records)
    return f"{counts}; {'cost not reported' if cost is None else f'{_dollars(cost)} in all'}."


def _advice(records: Sequence[Record]) -> list[str]:
    statuses = {record.status for record in records}
    reasons = {record.reason for record in records if record.status == "blocked"}
    advice = {
        "At a gate: `gtd next` on the job's branch says what it asks. Answer, then `gtd-fleet run`.": "gate" in reasons,
        "Why a job is blocked or failed: `gtd-fleet status --json`.": "error" in statuses or reasons - {"gate"},
        "Paused or stopped: `gtd-fleet resume NAME`, then `gtd-fleet run`.": statuses & {"paused", "stopped"},
        "Done: `gtd-fleet merge NAME`, then `gtd-fleet remove NAME`.": "done" in statuses,
    }
    return [line for line, applies in advice.items() if applies]


def _dollars(cost: float | None) -> str:
    return "-" if cost is None else f"${cost:.2f}"
