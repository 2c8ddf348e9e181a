"""The command line of `gtd-fleet`."""

import math
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import gtd
from gtd_drivers.cli import fleet_run, options
from gtd_drivers.cli.fleet_jobs import NamedJobs
from gtd_drivers.cli.running import until_signalled
from gtd_drivers.cli.views import fleet_status
from gtd_drivers.fleet import temporal
from gtd_drivers.fleet.job_run import JobOptions
from gtd_drivers.fleet.scheduler import Schedule
from gtd_drivers.jobs.checkout import Checkout
from gtd_drivers.jobs.refs import Job, read_jobs
from gtd_drivers.jobs.sketches import read_briefs
from gtd_drivers.loop.answers import Answers
from gtd_drivers.loop.settings import Limits

_SLOTS = 4


def _examples(*lines: str) -> str:
    return "\b\nExamples:" + "".join(f"\n  gtd-fleet {line}" for line in lines)


def _fleet() -> Checkout:
    return Checkout.find(Path(), os.environ)


def _job_names() -> list[str]:
    with suppress(gtd.GtdError):
        return list(read_jobs(_fleet().git))
    return []


def _within(least: float, most: float = math.inf) -> Callable[[float | None], float | None]:
    """Return a check of an option's range; typer's own lets NaN pass, and puts a formula in the help."""

    def check(value: float | None) -> float | None:
        if value is not None and not (least <= value <= most and value != math.inf):
            end = "up" if most == math.inf else f"to {most}"
            raise typer.BadParameter(f"{value} is not a number from {least} {end}")
        return value

    return check


class _Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [piece.replace("{NAME}", "NAME") for piece in super().collect_usage_pieces(ctx)]


# Hidden, or the help would list them with their Python types; the usage line still names them.
Names = Annotated[list[str], typer.Argument(metavar="NAME", hidden=True, autocompletion=_job_names)]
Files = Annotated[list[Path] | None, typer.Argument(metavar="SKETCH_FILE", hidden=True)]
Slots = Annotated[
    int | None,
    typer.Option("--jobs", "-j", metavar="N", callback=_within(1), help=f"Jobs at a time.  [default: {_SLOTS}]"),
]
MaxTotalCost = Annotated[
    float | None,
    typer.Option("--max-total-cost", metavar="DOLLARS", callback=_within(0), help="Limit for all jobs together."),
]
Onto = Annotated[
    str | None, typer.Option("--onto", metavar="BRANCH", help="In place of the branch that the job started from.")
]
_ADDRESS = typer.Option("--temporal", metavar="HOST:PORT", help="The Temporal server.")
Address = Annotated[str | None, _ADDRESS]
RemoteName = Annotated[
    str | None, typer.Option("--remote", metavar="NAME", help="Holds the jobs on Temporal.  [default: origin]")
]
Takeover = Annotated[
    int,
    typer.Option(
        "--takeover-after", metavar="SECONDS", callback=_within(2, 86400), help="When a silent worker is lost."
    ),
]

app = typer.Typer(
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog=_examples("run --quick tasks/*.md", "status", "merge typo && gtd-fleet remove typo"),
)


@app.callback()
def _main(version: options.VersionOption = False) -> None:
    """Run many gtd processes at once, each on a branch gtd/NAME in a worktree of its own."""


@app.command(
    epilog=_examples(
        "run -j 8 --max-total-cost 50 tasks/*.md",
        "run                          # go on, after answering or reviewing",
        "run --temporal localhost:7233 --remote origin tasks/*.md",
    )
)
def run(
    files: Files = None,
    slots: Slots = None,
    max_total_cost: MaxTotalCost = None,
    quick: options.QuickOption = False,
    entry: options.EntryOption = None,
    var: options.VarOption = None,
    agent: options.AgentOption = None,
    permissions: options.PermissionsOption = None,
    max_cost: options.MaxCostOption = None,
    max_turns: options.MaxTurnsOption = None,
    turn_timeout: options.TurnTimeoutOption = None,
    script_timeout: options.ScriptTimeoutOption = None,
    once: options.OnceOption = False,
    accept: options.AcceptOption = False,
    headless: options.HeadlessOption = False,
    events: options.EventsOption = None,
    answers: options.AnswersOption = None,
    address: Address = None,
    remote: RemoteName = None,
    takeover: Takeover = 30,
) -> int:
    """Make a job of each sketch file, and drive all jobs until they rest.

    Exits 0 when all are done or at a gate, 1 if any has failed, stalled or reached a limit, and 128 + n after a signal.
    """
    types = options.event_types(events, headless=headless)
    briefs = read_briefs(files or (), options.entry_state(quick=quick, entry=entry), options.variables(var))
    limits = Limits(max_cost, max_turns, turn_timeout, script_timeout)
    terms = JobOptions(agent, permissions, limits, Answers.load(answers) if answers else Answers())
    if address is None:
        if remote:
            raise gtd.UsageError("--remote needs --temporal")
        schedule = Schedule(
            slots or _SLOTS, None if max_total_cost is None else Decimal(str(max_total_cost)), once, accept
        )
        return until_signalled(partial(fleet_run.run_here, _fleet(), briefs, terms, schedule, types))
    temporal.require_extra()
    from gtd_drivers.fleet.temporal.workflow import Order

    if answers or slots:
        raise gtd.UsageError("with --temporal, --answers and --jobs are options of `gtd-fleet worker`")
    named_jobs = NamedJobs(_fleet(), address, remote)
    terms.settings(named_jobs.checkout, named_jobs.checkout.engine().config())
    order = Order(agent, permissions, list(limits), max_total_cost, once, takeover)
    return _complete(partial(fleet_run.run_there, named_jobs, briefs, order, types, accept=accept))


@app.command(epilog=_examples("status", "status --json | jq -r '.jobs[] | select(.status == \"done\").name'"))
def status(
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
    address: Address = None,
    remote: RemoteName = None,
) -> int:
    """Show where every job stands."""

    async def show() -> int:
        named_jobs = NamedJobs(_fleet(), address, remote)
        print(fleet_status.as_json(await named_jobs.records()) if as_json else await named_jobs.as_text())
        return 0

    return _complete(show)


@app.command(cls=_Command, epilog=_examples("pause export login"))
def pause(names: Names, address: Address = None, remote: RemoteName = None) -> int:
    """Hold jobs after their beat; the run waits for them."""
    return _each(NamedJobs(_fleet(), address, remote), names, partial(NamedJobs.hold, status="paused"))


@app.command(cls=_Command, epilog=_examples("stop export", "stop --now export    # its agent hangs"))
def stop(
    names: Names,
    now: Annotated[bool, typer.Option("--now", help="End the beat too; its edits stay in the worktree.")] = False,
    address: Address = None,
    remote: RemoteName = None,
) -> int:
    """Hold jobs after their beat; the run lets them go."""
    return _each(NamedJobs(_fleet(), address, remote), names, partial(NamedJobs.hold, status="stopped", now=now))


@app.command(
    cls=_Command, epilog=_examples("resume export", "resume --accept export    # go on from its gate as it stands")
)
def resume(
    names: Names, accept: options.AcceptOption = False, address: Address = None, remote: RemoteName = None
) -> int:
    """Let jobs go on, in the run under way or in the next."""
    return _each(NamedJobs(_fleet(), address, remote), names, partial(NamedJobs.resume, accept=accept))


@app.command(cls=_Command, epilog=_examples("rebase export", "rebase --onto release export"))
def rebase(names: Names, onto: Onto = None) -> int:
    """Move jobs onto the tip of the branch that they started from."""
    return _each(NamedJobs(_fleet()), names, partial(NamedJobs.rebase, onto=onto))


@app.command(cls=_Command, epilog=_examples("merge export login"))
def merge(
    names: Names,
    onto: Onto = None,
    script_timeout: options.ScriptTimeoutOption = None,
    address: Address = None,
    remote: RemoteName = None,
) -> int:
    """Bring finished jobs onto their branch, if the suite passes there."""
    terms = JobOptions(limits=Limits(script_timeout=script_timeout))
    return _each(NamedJobs(_fleet(), address, remote), names, partial(NamedJobs.merge, onto=onto, terms=terms))


@app.command(cls=_Command, epilog=_examples("remove export", "remove --force dead-end"))
def remove(
    names: Names,
    force: Annotated[bool, typer.Option("--force", help="Even if running, unmerged or uncommitted.")] = False,
    address: Address = None,
    remote: RemoteName = None,
) -> int:
    """Delete jobs, with their worktrees and branches."""
    return _each(NamedJobs(_fleet(), address, remote), names, partial(NamedJobs.remove, force=force))


@app.command(epilog=_examples("worker --temporal temporal.internal:7233 -j 8"))
def worker(
    address: Annotated[str, _ADDRESS],
    remote: RemoteName = None,
    slots: Slots = None,
    agent: options.AgentOption = None,
    permissions: options.PermissionsOption = None,
    max_cost: options.MaxCostOption = None,
    max_turns: options.MaxTurnsOption = None,
    turn_timeout: options.TurnTimeoutOption = None,
    script_timeout: options.ScriptTimeoutOption = None,
    headless: options.HeadlessOption = False,
    events: options.EventsOption = None,
    answers: options.AnswersOption = None,
) -> int:
    """Drive jobs from Temporal in this clone, until interrupted.

    Its own options win over those of the run that handed a job over.
    """
    temporal.require_extra()
    types = options.event_types(events, headless=headless)
    limits = Limits(max_cost, max_turns, turn_timeout, script_timeout)
    terms = JobOptions(agent, permissions, limits, Answers.load(answers) if answers else Answers())
    return _complete(partial(fleet_run.work, NamedJobs(_fleet(), address, remote), terms, slots or _SLOTS, types))


def _each(named_jobs: NamedJobs, names: list[str], act: Callable[[NamedJobs, Job], Awaitable[str]]) -> int:
    return _complete(partial(named_jobs.each, names, partial(act, named_jobs)))


def _complete(work: Callable[[], Awaitable[int]]) -> int:
    with temporal.plain_failures():
        return until_signalled(work)
