"""The commands that look at jobs, hold them, and bring their work in."""

import sys
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Annotated, Any

import anyio
import typer

import gtd
from gtd_drivers import events
from gtd_drivers.cli import options
from gtd_drivers.cli.fleet_arguments import AsJson, Name, Names, argument
from gtd_drivers.cli.running import until_signalled
from gtd_drivers.cli.views import fleet_status
from gtd_drivers.cli.views.lines import Line, harmless, print_line
from gtd_drivers.fleet.fleet import Fleet
from gtd_drivers.fleet.job import Job
from gtd_drivers.fleet.temporal import Temporal, plain_failures
from gtd_drivers.loop.gates.answers import Answers
from gtd_drivers.loop.settings import Limits
from gtd_drivers.record.option_names import as_options
from gtd_drivers.system.environment import child_env

Commit = Annotated[str | None, argument("COMMIT")]
Onto = Annotated[
    str | None, typer.Option("--onto", metavar="BRANCH", help="In place of the branch that the job started from.")
]
Now = Annotated[bool, typer.Option("--now", help="End its beat too; the edits stay in the worktree.")]
Force = Annotated[bool, typer.Option("--force", help="Even if it is running, or that loses work.")]


def status(*, as_json: AsJson = False, temporal: Temporal) -> int:
    """Show where every job stands."""

    async def show() -> int:
        async with Fleet(temporal=temporal) as fleet:
            print((fleet_status.as_json if as_json else fleet_status.as_text)(await fleet.status()))
        return 0

    return complete(show)


def log(name: Name, commit: Commit = None, as_json: AsJson = False) -> int:
    """Show a job's turns, or what the agent did in one."""

    async def show() -> int:
        async with Fleet() as fleet:
            worktree = await fleet.job(name).existing_worktree()
        git_dir = gtd.Engine(worktree, fleet.env, one_shot=True).git_dir
        env = {**fleet.env, "PATH": child_env(fleet.env, worktree, git_dir)["PATH"]}
        argv = ["gtd", "log", *["--json"] * as_json, *(["--", commit] if commit else [])]
        shown = await anyio.run_process(argv, cwd=worktree, env=env, check=False)
        sys.stdout.write(shown.stdout.decode(errors="replace"))
        sys.stderr.write(shown.stderr.decode(errors="replace"))
        return shown.returncode

    return complete(show)


def undo(name: Name, commit: Commit = None) -> int:
    """Take back a job's last agent turn, or all from a given one on."""
    return _for_each([name], partial(Job.undo, commit=commit))


def pause(names: Names, temporal: Temporal) -> int:
    """Hold jobs after their beat; a run waits for them."""
    return _for_each(names, Job.pause, temporal=temporal)


def stop(names: Names, *, now: Now = False, temporal: Temporal) -> int:
    """Hold jobs after their beat; a run does not wait for them."""
    return _for_each(names, partial(Job.stop, now=now), temporal=temporal)


def resume(names: Names, *, accept: options.AcceptOption = False, temporal: Temporal) -> int:
    """Let jobs go on, in the run under way or in the next."""
    return _for_each(names, partial(Job.resume, accept=accept), temporal=temporal)


def rebase(names: Names, onto: Onto = None) -> int:
    """Move jobs onto the tip of the branch that they started from."""
    return _for_each(names, partial(Job.rebase, onto=onto))


def merge(
    names: Names,
    *,
    onto: Onto = None,
    script_timeout: options.ScriptTimeoutOption = None,
    answers: options.AnswersOption = None,
    temporal: Temporal,
) -> int:
    """Bring finished jobs onto their branch, if the suite passes there."""
    limits, given = Limits(script_timeout=script_timeout), Answers.load(answers) if answers else None
    return _for_each(names, partial(Job.merge, onto=onto), limits=limits, answers=given, temporal=temporal)


def remove(names: Names, *, force: Force = False, temporal: Temporal) -> int:
    """Delete jobs, with their worktrees and branches."""
    return _for_each(names, partial(Job.remove, force=force), temporal=temporal)


def complete(work: Callable[[], Awaitable[int]]) -> int:
    """Carry a command out, and return its exit status."""
    with plain_failures():
        return until_signalled(work)


def tell(name: str | None, text: str, *, trouble: bool = False) -> None:
    print_line(Line(f"{name}: {harmless(as_options(text))}", trouble=trouble))


def _for_each(names: Sequence[str], act: Callable[[Job], Awaitable[str]], **fleet_options: Any) -> int:
    """Act on every named job, whatever becomes of the others, and return the exit status."""

    def show(event: events.Event) -> None:
        if isinstance(event, events.Notice):
            tell(event.job, event.message)

    async def work() -> int:
        failed = False
        async with Fleet(on_event=show, **fleet_options) as fleet:
            for job in await fleet.jobs(names):
                try:
                    tell(job.name, await act(job))
                except (gtd.GtdError, OSError) as error:
                    tell(job.name, str(error), trouble=True)
                    failed = True
        return int(failed)

    return complete(work)
