"""A fleet as the subject of a page."""

import anyio

import gtd
from gtd_drivers.fleet.fleet import Fleet
from gtd_drivers.jobs.status import QUEUED, RED_BASELINE, JobRecord
from gtd_drivers.record.option_names import as_options
from gtd_drivers.web import documents
from gtd_drivers.web.documents import Document
from gtd_drivers.web.follower import Follower
from gtd_drivers.web.subjects import Command
from gtd_drivers.web.watch import Watch


class DrivenFleet:
    """The subject of `gtd-fleet run --web`. Only the jobs that someone opens are followed closely."""

    acts = True

    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._checkout = Follower(fleet.root, fleet.env)
        self._followers: dict[str, Follower] = {}
        self._lock = anyio.Lock()
        self._watch: Watch | None = None
        self._records: dict[str, JobRecord] = {}
        self._labels: dict[str | None, str | None] = {}
        self._problem: Document | None = None
        self._merging: set[str] = set()

    async def overview(self, job: str | None) -> Document:
        async with self._lock:
            if not self._watch or self._watch.changed():
                await self._read()
        record = self._records.get(job or "")
        has_failed = record and record.status in ("blocked", "error") and record.reason != "gate"
        rows = {name: self._row(each) for name, each in self._records.items()}
        return {
            "project": self._fleet.root.name,
            "acts": self.acts,
            "jobs": list(rows.values()),
            "problem": self._problem,
            "driving": bool(record and (record.status == "running" or record.reason == QUEUED)),
            "advice": RED_BASELINE if record and record.has_red_baseline else None,
            "failure": rows[record.name] if record and has_failed and record.message else None,
        }

    async def follower(self, job: str | None) -> Follower:
        if job is None:
            return self._checkout
        if job not in self._records or not ((worktree := self._fleet.job(job).worktree) / ".git").exists():
            self._followers.pop(job, None)
            raise gtd.UsageError(f"there is no worktree for the job {job!r}")
        if job not in self._followers:
            self._followers[job] = Follower(worktree, self._fleet.env)
        return self._followers[job]

    async def history(self, job: str | None) -> gtd.Log:
        return await self._fleet.job(job or "").log()

    async def command(self, job: str | None, command: Command) -> None:
        handle = self._fleet.job(job or "")
        try:
            if command == "stop":
                await handle.cancel()
            elif command == "merge":
                self._merging.add(handle.name)
                handle.say(await handle.merge())
            else:
                if command == "accept-stop":
                    await handle.resume(accept=True)
                await handle.start()
        finally:
            self._merging.discard(handle.name)
            self._watch = None

    async def _read(self) -> None:
        self._watch = Watch(self._fleet.status_files())
        try:
            self._records = {record.name: record for record in await self._fleet.status()}
            states = (await self._checkout.ask(gtd.Engine.config)).workflow.states
            self._labels, self._problem = {name: state.label for name, state in states.items()}, None
        except (gtd.GtdError, OSError) as error:
            self._problem = documents.problem(error)

    def _row(self, record: JobRecord) -> Document:
        return {
            **{name: getattr(record, name) for name in ("name", "status", "reason", "turns", "cost")},
            "message": record.message and as_options(record.message),
            "merge": "merging" if record.name in self._merging else record.merge,
            "label": self._labels.get(record.state) or record.state,
        }
