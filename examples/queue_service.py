"""A service that turns requests into merged commits: `python examples/queue_service.py < requests.jsonl`.

Each line of its queue is {"name": …, "sketch": …}. Reviews wait for `gtd-fleet approve NAME` or `gtd-fleet note NAME`.
"""

import json
import sys

import anyio

import gtd
from gtd_drivers import Fleet, Gate


async def on_gate(gate: Gate) -> None:
    """Take the agent's first option for every question, and leave all else to a person."""
    if gate.questions and all(question.options for question in gate.questions):
        await gate.answer({question.title: question.options[0].text for question in gate.questions})
    else:
        print(f"{gate.job} waits for you: gtd-fleet gate {gate.job}", flush=True)
        await anyio.sleep_forever()  # The fleet ends this wait once a command has answered.


async def deliver(fleet: Fleet, name: str, sketch: str) -> None:
    """Take one request from its sketch to the branch."""
    try:
        job = await fleet.submit(name, sketch)
        outcome = await job.wait()
        if outcome.reason == "complete":
            print(f"{name}: {await job.merge()} {await job.remove()}", flush=True)
        else:
            print(f"{name} stopped: {outcome.message}", flush=True)
    except gtd.GtdError as error:
        print(f"{name} failed: {error}", flush=True)


async def serve() -> None:
    """Serve requests until the queue is closed and every job rests."""
    async with Fleet(jobs=4, max_total_cost=50, on_gate=on_gate) as fleet, anyio.create_task_group() as tasks:
        while line := await anyio.to_thread.run_sync(sys.stdin.readline, abandon_on_cancel=True):
            request = json.loads(line)
            tasks.start_soon(deliver, fleet, request["name"], request["sketch"])


if __name__ == "__main__":
    anyio.run(serve)
