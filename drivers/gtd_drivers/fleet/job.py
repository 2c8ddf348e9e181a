"""One job of a fleet, and all that a person or a program can do with it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import anyio

import gtd
from gtd_drivers.events import Outcome
from gtd_drivers.fleet.context import FleetContext
from gtd_drivers.fleet.host import JobHost
from gtd_drivers.fleet.job_run import outcome_of
from gtd_drivers.jobs import worktrees
from gtd_drivers.jobs.files import Hold, JobFiles
from gtd_drivers.jobs.locked import locked_job
from gtd_drivers.jobs.locks import is_run_under_way
from gtd_drivers.jobs.merge import merge, require_done
from gtd_drivers.jobs.rebase import rebase
from gtd_drivers.jobs.refs import JobRefs, no_such_job
from gtd_drivers.jobs.status import JobRecord
from gtd_drivers.loop.gates.gate import Gate, note, read_gate
from gtd_drivers.loop.gates.person import require_person

_OVER = "Its process has ended already."


class Job:
    """A handle that reads the job afresh for every call. Where a method returns text, that says what it did."""

    def __init__(self, name: str, context: FleetContext, hosts: Sequence[JobHost], merging: anyio.Lock) -> None:
        self.name = name
        self._context = context
        self._checkout = context.checkout
        self._hosts = hosts
        self._merging = merging
        self.say = partial(context.notice, name)
        """Tells the fleet's listener something about this job."""

    @property
    def worktree(self) -> Path:
        """Where its worktree is, once it has been driven on this machine."""
        return self._checkout.worktree(self.name)

    @property
    def hold(self) -> Hold | None:
        """Whether a person has paused or stopped it on this machine."""
        return JobFiles(self._checkout, self.name).hold

    async def status(self) -> JobRecord:
        """Return where it stands."""
        host, refs = await self._find()
        return (await host.records([refs]))[0]

    async def start(self) -> None:
        """Lift any hold and have this fleet drive it, without waiting."""
        host, refs = await self._find()
        await self._resume(host, refs, accept=False)
        await host.start([refs])

    async def wait(self) -> Outcome:
        """Wait until it rests, and return how it got there."""
        host, _ = await self._find()
        driven = (await host.wait(self.name)).get(self.name)
        record = await self.status()
        # Something else may have moved it since.
        return driven if driven and driven.tip in (None, record.tip) else outcome_of(record)

    async def pause(self) -> str:
        """Hold it once its beat ends; a run waits for it to be resumed."""
        return await self._hold("paused", now=False)

    async def stop(self, *, now: bool = False) -> str:
        """Hold it once its beat ends, or `now`; a run does not wait for it."""
        return await self._hold("stopped", now=now)

    async def cancel(self) -> None:
        """Stop it now, and return when its agent has ended. Its edits stay, and `resume` goes on from there."""
        await self.stop(now=True)
        await self.wait()

    async def resume(self, *, accept: bool = False) -> str:
        """Lift any hold, so that a run takes it up; `accept` is consent to going on from where it rests."""
        return await self._resume(*await self._find(), accept=accept)

    def wake(self) -> bool:
        """Have a run that is under way take it up, in any process, and return whether there is one."""
        if under_way := is_run_under_way(self._checkout):
            JobFiles(self._checkout, self.name).ask_to_go_on()
        return under_way

    async def gate(self) -> Gate | None:
        """Return the gate that it waits at. After acting on that, `start` the job."""
        return await read_gate(await self.existing_worktree(), env=self._checkout.env, job=self.name)

    async def note(self, text: str) -> None:
        """Tell its next agent turn something; at a review, that is a comment."""
        await note(await self.existing_worktree(), text, env=self._checkout.env)

    async def log(self) -> gtd.Log:
        """Return its turns."""
        _, refs = await self._find()
        return await anyio.to_thread.run_sync(lambda: self._checkout.engine().log(refs.tip))

    async def turn(self, commit: str) -> gtd.TurnDetails:
        """Return one of its turns, with the diffstat and what the agent was told, said and did."""
        await self._find()
        return await anyio.to_thread.run_sync(lambda: self._checkout.engine().turn(commit))

    async def undo(self, commit: str | None = None) -> str:
        """Take back its last agent turn, or the turn `commit` and all after it; a run first finishes its beat."""
        path = await self.existing_worktree()
        async with locked_job(self._checkout, self.name, self.say) as locked:
            undoing = await anyio.to_thread.run_sync(lambda: self._checkout.engine(path).undo(commit))
            with anyio.CancelScope(shield=True):
                said = await locked.run_script(undoing.scripts)
                await anyio.to_thread.run_sync(locked.renew_status)
        return said

    async def rebase(self, onto: str | None = None) -> str:
        """Move it onto the tip of `onto`, by default the branch that it started from."""
        host, _ = await self._find()
        host.worktree(self.name)
        async with locked_job(self._checkout, self.name, self.say) as locked:
            return await rebase(locked, onto)

    async def merge(self, onto: str | None = None) -> str:
        """Bring it onto `onto`, by default the branch that it started from, if the suite passes there."""
        settings = await anyio.to_thread.run_sync(self._context.settings)
        host, refs = await self._find()
        require_done((await host.records([refs]))[0])
        await host.bring_here(refs)
        # One at a time, as each merge is tested on top of the one before.
        async with self._merging, locked_job(self._checkout, self.name, self.say) as locked:
            return await merge(locked, onto, settings, self._context.options.answers.secrets, self.say)

    async def remove(self, *, force: bool = False) -> str:
        """Delete it with its worktree and branch; without `force`, only if nothing is lost by that."""
        _, refs = await self._find()
        said = []
        # A merge leaves a job from Temporal in this clone too, and that copy goes last.
        for host in reversed(self._hosts):
            if (copy := (await host.jobs()).get(self.name)) and copy.brief == refs.brief:
                said.append(await host.remove(copy, force=force))
        return " ".join(said)

    async def existing_worktree(self) -> Path:
        """Return its worktree, or raise why this machine has none."""
        host, _ = await self._find()
        if not worktrees.usable_git_dir(self._checkout, path := host.worktree(self.name)):
            raise gtd.UsageError("it has no worktree yet", "`gtd-fleet run` makes one.")
        return path

    async def _resume(self, host: JobHost, refs: JobRefs, *, accept: bool) -> str:
        (record,) = await host.records([refs])
        if accept:
            require_person(self._checkout.common_dir, self._checkout.env)
            if record.status == "running":
                raise gtd.UsageError("it is running, so there is nothing to accept")
        if record.is_over:
            return _OVER
        await host.resume(refs, accept=accept)
        is_taken_up = record.host != "local" or is_run_under_way(self._checkout)
        return "It goes on now." if is_taken_up else "It goes on in the next `gtd-fleet run`."

    async def _hold(self, hold: Hold, *, now: bool) -> str:
        host, refs = await self._find()
        (record,) = await host.records([refs])
        if record.is_over:
            return _OVER
        await host.hold(refs, hold, now=now)
        later = record.status == "running" and not now
        return f"It will be {hold} when its beat ends." if later else f"It is {hold}."

    async def _find(self) -> tuple[JobHost, JobRefs]:
        for host in self._hosts:
            if refs := (await host.jobs()).get(self.name):
                return host, refs
        raise no_such_job(self.name)
