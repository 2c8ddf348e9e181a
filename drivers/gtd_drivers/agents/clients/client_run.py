"""The I/O behind every command-line agent, so that an adapter only translates."""

from collections.abc import Iterable, Sequence

import anyio

import gtd
from gtd_drivers.agents.clients.reader import Invocation, OutputReader, parse_json
from gtd_drivers.agents.protocol import Activity, Failure, Result, Spent
from gtd_drivers.agents.sessions import SessionStore
from gtd_drivers.events import Notice, Said, ToolStarted
from gtd_drivers.system.children import CannotStart, Child, Lines, Tail, run_child, tee

_FOLLOW_UP_SECONDS = 20


class ClientRun:
    """One call of a client; `earlier` is what this run has spent on calls before it."""

    def __init__(self, reader: OutputReader, store: SessionStore, earlier: Spent) -> None:
        self.reader = reader
        self.spent = earlier
        self.worked = False
        """Whether the client has said or done anything."""
        self.errors = Tail()
        self._task = reader.request.task
        self._store = store
        self._earlier = earlier
        self._heard = False
        self._spoke_last = False
        self._budget = anyio.CancelScope()

    async def run(self, command: Sequence[str], call: Invocation) -> Result:
        reader = self.reader
        try:
            failure = await self._call(command, call)
        except CannotStart as error:
            return Result(failure=Failure("crashed", str(error)))
        if self._heard or reader.request.resume or not failure:
            self._remember(failed=failure is not None and failure.kind in ("error", "crashed"))
        return Result(self.spent.usage, failure, reader.tools.edit_denied, reader.tools.denied, self.spent.estimated)

    async def _call(self, command: Sequence[str], call: Invocation) -> Failure | None:
        task, reader = self._task, self.reader
        for path, text in call.files.items():
            path.write_text(text, encoding="utf-8", errors="surrogateescape")
        env = {name: value for name, value in {**task.env, **call.env}.items() if value is not None}
        child = Child([*command, *call.arguments], task.worktree, env, reader.stdin(call.stdin), grace=task.grace)
        lines, output, status = Lines(self._read, start=b"{"), Tail(1024 * 1024), None
        logged = Lines(self._log_unless_piece)
        try:
            with self._budget:
                status = await run_child(
                    child,
                    tee(logged if reader.speaks_in_pieces else task.log, lines, output),
                    tee(task.log, self.errors),
                    lambda: reader.answered and reader.result_is_final,
                )
        finally:
            logged.flush()
            lines.flush()
            self._show(reader.finish(output.text))
            if arguments := reader.follow_up(cut_short=status is None):
                await self._follow_up(child._replace(argv=[*command, *arguments], stdin=""))
        if status is None:
            return Failure("budget", "the agent has spent all that was left of the budget")
        return reader.close(status, output.text, self.errors.text)

    async def _follow_up(self, child: Child) -> None:
        lines, status = Lines(self._read, start=b"{"), None
        with anyio.move_on_after(_FOLLOW_UP_SECONDS, shield=True):
            status = await run_child(child, lines, self._task.log)
        lines.flush()
        if status != 0:
            self._task.report(Notice("The agent did not tell what its subagents spent, so that is not counted."))

    def _log_unless_piece(self, line: bytes) -> None:
        # A secret that is spread over several lines would not be masked. The transcript has the words.
        if not self.reader.is_piece(parse_json(line)):
            self._task.log(line + b"\n")

    def _read(self, line: bytes) -> None:
        self._heard = True
        activities = list(self.reader.read(parse_json(line)))
        self.worked |= bool(activities)
        self._show(activities)
        # As the events come, so that a cancelled call leaves its session behind.
        self._remember(failed=False)
        # Only at a tool, which shows that more is to come: a turn that is done is worth having, whatever it cost.
        budget, at_tool = self._task.budget, any(isinstance(activity, ToolStarted) for activity in activities)
        if at_tool and budget and (self.spent.usage.cost or 0) >= budget:
            self._budget.cancel()

    def _show(self, activities: Iterable[Activity]) -> None:
        for activity in activities:
            if isinstance(activity, Said) and self._spoke_last and not self.reader.speaks_in_pieces:
                activity = Said(f"\n{activity.text}")
            self._spoke_last = isinstance(activity, Said)
            self._task.report(activity)
        own = self.reader.spent()
        estimated = self._earlier.estimated or (self.reader.estimated and own.cost is not None)
        if own != gtd.Usage() and (spent := Spent(gtd.add_usage(self._earlier.usage, own), estimated)) != self.spent:
            self.spent = spent
            self._task.report(spent)

    def _remember(self, failed: bool) -> None:
        if session := self.reader.session:
            self._store.save(self.reader.conversation(session)._replace(failed=failed))
