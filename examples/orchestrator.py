"""An orchestrator that makes its own decisions between beats: `python examples/orchestrator.py [SKETCH]`.

It holds each package to a budget of its own, runs a red baseline once more in case a test is flaky, and leaves every
other gate to a person. The agent is the one that `gtd-loop` would choose.
"""

import sys
from decimal import Decimal

import anyio

from gtd_drivers import Limits, Loop, Outcome

PACKAGE_BUDGET = Decimal(5)


async def orchestrate(sketch: str | None) -> Outcome:
    """Drive the process in the current directory."""
    spent_before_package = Decimal()
    baseline_retries = 1
    async with Loop(limits=Limits(cost=20)) as loop:
        await loop.start(sketch)
        async for beat in loop:
            state, spent = beat.position.state, beat.position.cost or Decimal()
            if not state.startswith("packages.item."):
                spent_before_package = spent
            elif beat.kind == "prompt" and spent - spent_before_package >= PACKAGE_BUDGET:
                print(f"This package has cost ${spent - spent_before_package}, so a person should look at it.")
                break
            if state == "start-gate.blocked" and baseline_retries:
                print("The baseline is red. Trying it once more.")
                baseline_retries -= 1
                loop.accept()
    assert loop.outcome
    return loop.outcome


if __name__ == "__main__":
    outcome = anyio.run(orchestrate, " ".join(sys.argv[1:]) or None)
    print(f"{outcome.reason} at {outcome.state}\n{outcome.message}")
    sys.exit(outcome.exit_code())
