"""An agent that runs inside your own program: `python examples/in_process_agent.py OLD NEW`.

This one asks no model. It replaces a word in the repository's Markdown files, and gtd's quick lane then tests the
change and puts it up for review. An agent built on a model's SDK has the same shape, and hands `task.prompt` on.
"""

import sys
from decimal import Decimal
from functools import partial

import anyio

import gtd
import gtd_drivers
from gtd_drivers import events
from gtd_drivers.agents import Failure, Result, Task, ToolEnded, ToolStarted


class Reworder:
    """Replaces one word with another."""

    def __init__(self, old: str, new: str) -> None:
        self.old = old
        self.new = new

    async def run(self, task: Task) -> Result:
        if task.state != "quick.building":
            return Result(failure=Failure("error", f"replacing words is no help at {task.state}"))
        root = anyio.Path(task.worktree)
        listed = await anyio.run_process(["git", "ls-files", "-z", "*.md"], cwd=root, env=task.env)
        for name in listed.stdout.decode().split("\0")[:-1]:
            if not name.startswith(task.steering):
                task.report(ToolStarted(name, "Edit", name, writes=(name,)))
                text = await (root / name).read_bytes()
                await (root / name).write_bytes(text.replace(self.old.encode(), self.new.encode()))
                task.report(ToolEnded(name, "Edit"))
        await (root / ".gtd" / "COMMIT_MSG.md").write_text(f"docs: say {self.new} instead of {self.old}\n")
        return Result(gtd.Usage(cost=Decimal(0), model="reworder"))


def show(event: events.Event) -> None:
    """Print the events that matter here."""
    match event:
        case events.ToolExecutionStart():
            print(event.name, event.detail)
        case events.RunEnd():
            print(event.message)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    old, new = sys.argv[1:]
    run = partial(gtd_drivers.run, entry="quick.building", agent=Reworder(old, new), on_event=show)
    sys.exit(anyio.run(run, ".", f"Say {new} instead of {old}.").exit_code())
