"""The commands with which a person reads a job's gate and answers it."""

import json
from collections.abc import Awaitable, Callable
from typing import Annotated

import gtd
from gtd_drivers.cli.fleet_arguments import AsJson, MaxTotalCost, Name, argument
from gtd_drivers.cli.fleet_jobs import complete
from gtd_drivers.cli.fleet_run import exit_status, shown_fleet
from gtd_drivers.cli.option_groups import Driving
from gtd_drivers.cli.views import fleet_gate
from gtd_drivers.cli.views.lines import Line, print_line
from gtd_drivers.fleet.fleet import Fleet
from gtd_drivers.fleet.job import Job
from gtd_drivers.loop.gates.answers import parse_answers
from gtd_drivers.loop.gates.gate import Gate


def gate(name: Name, as_json: AsJson = False) -> int:
    """Show what a job is waiting for."""

    async def show() -> int:
        async with Fleet() as fleet:
            found = await _gate_of(fleet.job(name))
        if as_json:
            print(json.dumps({"job": found.job, "worktree": str(found.worktree), **gtd.gate_document(found.value)}))
        else:
            print(fleet_gate.as_text(found))
        return 0

    return complete(show)


def answer(
    name: Name,
    given: Annotated[list[str], argument("TITLE=TEXT")],
    driving: Driving,
    max_total_cost: MaxTotalCost = None,
) -> int:
    """Answer a job's questions, and go on with it."""

    async def act(job: Job) -> None:
        found = await _gate_of(job, "questions")
        await found.answer(parse_answers(found.questions, given))

    return _act_and_go_on(name, act, driving, max_total_cost)


def note(
    name: Name, text: Annotated[str, argument("TEXT")], driving: Driving, max_total_cost: MaxTotalCost = None
) -> int:
    """Tell a job's agent something, and go on. At a review, it is a comment."""

    async def act(job: Job) -> None:
        found = await job.gate()
        await job.note(text)
        if found and not found.takes_notes:
            _tell(job, "Noted for its next agent turn. A note does not answer the gate at which it waits.", driving)

    return _act_and_go_on(name, act, driving, max_total_cost)


def approve(
    name: Name,
    tip: Annotated[str | None, argument("TIP")] = None,
    *,
    driving: Driving,
    max_total_cost: MaxTotalCost = None,
) -> int:
    """Sign off a job's review, and finish the job."""

    async def act(job: Job) -> None:
        found = await _gate_of(job, "review")
        found.require(tip=tip)
        await found.approve()

    return _act_and_go_on(name, act, driving, max_total_cost)


async def _gate_of(job: Job, kind: str | None = None) -> Gate:
    if not (found := await job.gate()):
        raise gtd.UsageError(f"{job.name} is not waiting at a gate", "`gtd-fleet status` says where it is.")
    if kind not in (None, found.kind):
        message = f'{job.name} has no {kind} for you: it is at "{found.label or found.state}"'
        raise gtd.UsageError(message, "\n".join(fleet_gate.ways_on(found)))
    return found


def _act_and_go_on(name: str, act: Callable[[Job], Awaitable[None]], driving: Driving, limit: float | None) -> int:
    """Act on a job, and then drive it, unless a person holds it or a run under way does that."""

    async def work() -> int:
        async with Fleet() as fleet:
            await act(job := fleet.job(name))
            record = await job.status()
            if record.status == "running" or job.wake():
                return _tell(job, "Passed on to the run that is under way.", driving)
            if job.hold:
                return _tell(
                    job, f"Noted. It is {job.hold}, so it goes on after `gtd-fleet resume {job.name}`.", driving
                )
        async with shown_fleet(driving, max_total_cost=limit) as fleet:
            await fleet.job(name).start()
            outcomes = await fleet.wait()
        return exit_status(outcomes.values(), driving)

    return complete(work)


def _tell(job: Job, text: str, driving: Driving) -> int:
    # With --headless, stdout is for events.
    print_line(Line(f"{job.name}: {text}", trouble=driving.json_types is not None))
    return 0
