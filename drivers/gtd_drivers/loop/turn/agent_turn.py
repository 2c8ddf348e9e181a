"""An agent's turn: asked for once, mended where the agent itself is at fault, and landed only if it succeeded."""

import re

import gtd
from gtd_drivers import events
from gtd_drivers.agents import Agent
from gtd_drivers.loop import landing
from gtd_drivers.loop.context import Context, turn_start
from gtd_drivers.loop.stop import Stop
from gtd_drivers.loop.turn.calls import AgentCalls
from gtd_drivers.record.option_names import MAX_TURNS

MENDS = 3
_MEND_PROMPT = """\
Your work could not be recorded:

{complaint}

Put that right by editing files. Leave alone any file that you did not write: a person may be working here too.
Do not commit, run `gtd land`, or switch off a hook or a check.
"""


class AgentTurn:
    """One prompt beat, from the dispatch to the landing."""

    def __init__(self, context: Context, agent: Agent, beat: gtd.Beat) -> None:
        self._context = context
        self._position = beat.position
        self._calls = AgentCalls(context, agent, beat)
        self._authorship = self._calls.authorship

    async def take(self) -> gtd.Landing:
        """Land the turn, or raise why not; either way its edits are kept."""
        journal, position = self._context.journal, self._position
        # An earlier run may have got as far as a turn that then waited for a person. That is not paid for twice.
        finished = journal.record.finished == turn_start(position)
        if not (finished and (position.changes or journal.record.changed_nothing)):
            self._require_turns_left()
            journal.update(heard=[note.id for note in position.notes])
            await self._calls.ask()
        mends = 0
        while True:
            try:
                return await self._land()
            except landing.Rejected as rejection:
                cause, complaint = rejection.step, rejection.output
                await self._require_own_rejection(rejection)
            except gtd.Refusal as refusal:
                cause, complaint = refusal.code, str(refusal)
                await self._require_own_refusal(refusal)
            mends += 1
            await self._mend(cause, complaint, mends)

    async def _land(self) -> gtd.Landing:
        try:
            decided = await self._decide()
        except gtd.Refusal as refusal:
            if refusal.code != "queue-changed":
                raise
            await self._put_queue_back(refusal.paths)
            decided = await self._decide()
        await self._authorship.require_ignored_files_left_out(decided.position.changes)
        own = self._authorship.agents_files()
        left_out = self._authorship.left_out(decided.position.changes)
        try:
            await landing.land(self._context, decided, transcript=self._calls.transcript)
        except landing.Rejected:
            # A hook or a formatter may have rewritten them, which makes them no less the agent's.
            self._authorship.ascribe(own)
            raise
        self._context.journal.update(left_out=left_out)
        return decided

    async def _decide(self) -> gtd.Landing:
        heard = [note for note in self._position.notes if note.id in self._context.journal.record.heard]
        return await landing.decide(self._context, heard=heard, authored=self._authorship.agents_files())

    async def _put_queue_back(self, paths: tuple[str, ...]) -> None:
        listed = "".join(f"{path}\0" for path in paths)
        restore = "restore", f"--source={self._position.tip}", "-SW", "--pathspec-from-file=-", "--pathspec-file-nul"
        await self._context.workspace.with_git(
            lambda git: git.write_index("--literal-pathspecs", *restore, stdin=listed)
        )
        self._calls.emit(events.Notice(f"Packages still to be built were deleted, and are back:{gtd.rows(paths)}"))

    async def _require_own_refusal(self, refusal: gtd.Refusal) -> None:
        """Raise unless the agent can mend this without undoing what may be a person's."""
        position = await self._context.workspace.position()
        await self._authorship.require_ignored_files_left_out(position.changes)
        if not refusal.mendable:
            raise refusal
        # Neither finishing a steering file nor bringing one back undoes what anyone wrote.
        harmless = {path for path in refusal.paths if position.is_steering(path) or path == position.file}
        if refusal.code == "unmatched-changes":
            harmless &= {path for status, path in position.changes if status == "D"}
        self._require_agents_own([path for path in refusal.paths if path not in harmless], refusal.message, position)

    async def _require_own_rejection(self, rejection: landing.Rejected) -> None:
        """Raise if a hook names a file that the agent did not write, where its events tell what it did write."""
        if rejection.step == "hook" and self._context.journal.record.written:
            position, output = await self._context.workspace.position(), rejection.output
            code = (path for _, path in position.changes if path in output and not position.is_steering(path))
            named = [path for path in code if re.search(rf"(?<![\w-])(?<!\w/){re.escape(path)}(?![\w/-])", output)]
            self._require_agents_own(named, output, position)

    def _require_agents_own(self, paths: list[str], complaint: str, position: gtd.Position) -> None:
        own = self._authorship.agents_files()
        if others := [path for path in paths if path not in own]:
            self._authorship.note_stop(position.changes, over=others)
            raise Stop(
                "refused",
                complaint,
                f"Nothing shows that the agent wrote these, so they may be yours and are left alone:{gtd.rows(others)}",
                "Move them away or put them right, then run again: the turn lands without being paid for twice.",
            )

    async def _mend(self, cause: str, complaint: str, number: int) -> None:
        if number > MENDS:
            lead = f"The agent's turn still cannot land after {MENDS} tries to mend it:"
            raise Stop("error", lead, complaint, "Its edits are in the tree. Mend them yourself, or just run again.")
        self._calls.emit(events.Retry(cause, complaint, number, 0))
        await self._calls.ask(complaint if cause == "validate" else _MEND_PROMPT.format(complaint=complaint), number)

    def _require_turns_left(self) -> None:
        taken, allowed = self._position.agent_turns, self._context.settings.max_turns
        if taken >= allowed:
            lead = f"The process has reached its limit of agent turns: {taken} taken, {allowed} allowed."
            raise Stop("limit", lead, f"To go on, run with a higher {MAX_TURNS}.")
