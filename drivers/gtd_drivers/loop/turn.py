"""An agent's turn under supervision: within the limits, mended where it can be, and landed only if it succeeded."""

from collections.abc import Mapping
from decimal import Decimal

import anyio

import gtd
from gtd_drivers import events
from gtd_drivers.agents import Activity, Agent, Failure, Result, Spent, Task
from gtd_drivers.agents.usage import add
from gtd_drivers.loop import landing
from gtd_drivers.loop.context import Context, moved_stop, require_own_config, steering_paths
from gtd_drivers.loop.retries import with_retries
from gtd_drivers.loop.stop import Stop
from gtd_drivers.loop.workspace import head_at

MENDS = 3
_MEND_PROMPT = """\
Your work could not be recorded:

{complaint}

Put that right by editing files. Do not commit, run `gtd land`, or switch off a hook or a check.
"""
_ADVICE: Mapping[str, str] = {
    "auth": "Sign in to the agent, then run again.",
    "billing": "Top up the agent's account, then run again.",
    "model": "Name a model that the agent knows under `loop.agents.<name>.models`, then run again.",
    "usage-limit": "Run again once the usage limit has reset.",
}


class AgentTurn:
    """One prompt beat, from the dispatch to the landing."""

    def __init__(self, context: Context, agent: Agent, beat: gtd.Beat) -> None:
        assert beat.session
        self._context = context
        self._agent = agent
        self._prompt = beat.content
        self._position = beat.position
        self._session = beat.session
        self._mends = 0
        self._usage = gtd.Usage()
        self._spent_before = gtd.Usage()

    async def take(self) -> gtd.Landing:
        """Land the turn, or raise why not; either way its edits are kept."""
        position = self._position
        # An earlier run may have got as far as a turn that then waited for a person. That is not paid for twice.
        if self._context.journal.notes.finished == position.tip and position.changes:
            self._session = self._session._replace(resume=True)
        else:
            self._require_turns_left()
            await self._ask(self._prompt)
        while True:
            try:
                return await landing.land(self._context, await landing.decide(self._context))
            except landing.Rejected as rejection:
                cause, complaint = rejection.step, rejection.output
            except gtd.Refusal as refusal:
                if not self._may_mend(refusal):
                    raise
                cause, complaint = refusal.code, str(refusal)
            await self._mend(cause, complaint)

    def _may_mend(self, refusal: gtd.Refusal) -> bool:
        # What was pending before the agent began may be a person's, and to mend it would be to undo it.
        theirs = {change.path for change in self._position.changes} - {self._position.file}
        return refusal.mendable and theirs.isdisjoint(refusal.paths)

    async def _mend(self, cause: str, complaint: str) -> None:
        if self._mends == MENDS:
            lead = f"The agent's turn still cannot land after {MENDS} tries to mend it:"
            raise Stop("error", lead, complaint, "Its edits are in the tree. Mend them yourself, or just run again.")
        self._mends += 1
        self._context.emit(events.Retry(cause, complaint, self._mends, 0))
        await self._ask(complaint if cause == "validate" else _MEND_PROMPT.format(complaint=complaint))

    async def _ask(self, prompt: str) -> None:
        """Have the agent see a prompt through, or raise why the turn must not land."""
        context, worktree = self._context, self._context.worktree
        before = worktree.stamps((await worktree.position() if self._mends else self._position).changes)
        result = await with_retries(lambda: self._attempt(prompt), context.emit)
        if failure := result.failure:
            if failure.kind == "budget":
                raise self._cost_stop()
            advice = _ADVICE.get(failure.kind, "Run again to have it go on.")
            kept = f"Nothing has landed, and any edits are still in the tree. {advice}"
            raise Stop("error", f"The turn failed: {failure.message}", kept, context.see_log)
        if result.edit_denied:
            if worktree.stamps((await worktree.position()).changes) == before:
                hint = "Allow that in the agent's own settings, or run with --permissions full."
                lead = "The agent was denied an edit and changed nothing, so its turn has not landed."
                raise Stop("error", lead, hint, context.see_log)
            context.journal.note(finished=self._position.tip)

    async def _attempt(self, prompt: str) -> Result:
        """Run the agent once. However that ends, its spending is noted, its commits folded and the config checked."""
        context, journal, position = self._context, self._context.journal, self._position
        task = self._task(prompt)
        journal.note(finished=None)
        journal.watch_config((await context.worktree.ask(gtd.Engine.config)).files)
        index = context.worktree.index_stamp()
        try:
            result = await self._run(task)
        finally:
            journal.check_config()
            with anyio.CancelScope(shield=True):
                in_place = await context.worktree.fold(head_at(position), index)
        if not in_place:
            raise moved_stop("the agent's turn")
        if not (result.failure or result.edit_denied):
            journal.note(finished=position.tip)
        require_own_config(journal, context.worktree.root)
        return result

    async def _run(self, task: Task) -> Result:
        context, state, seconds = self._context, self._position.state, self._context.settings.turn_timeout
        self._spent_before, self._usage = context.journal.notes.spent, gtd.Usage()
        context.emit(events.AgentStart(state, task.model, *task.session, self._mends))
        self._session = self._session._replace(resume=True)
        result = Result(failure=Failure("crashed", "the agent was interrupted"))
        try:
            with anyio.move_on_after(seconds) as timeout:
                result = await self._agent.run(task)
            if timeout.cancelled_caught:
                result = Result(failure=Failure("crashed", f"the agent took over {seconds:g} s (--turn-timeout)"))
        finally:
            self._charge(result.usage)
            context.emit(events.AgentEnd(state, *self._usage, result.failure and result.failure.message))
        return result

    def _task(self, prompt: str) -> Task:
        context, position = self._context, self._position
        budget = context.settings.max_cost - (context.cost(position) or Decimal())
        if budget <= 0:
            raise self._cost_stop()
        return Task(
            prompt=context.secrets.mask(prompt),
            session=self._session,
            worktree=context.worktree.root,
            git_dir=context.worktree.git_dir,
            env=context.worktree.env,
            state=position.state,
            model=position.model,
            memory=position.memory,
            permissions=context.settings.permissions,
            test_command=position.vars.get("testCommand"),
            steering=steering_paths(position),
            budget=budget,
            report=self._report,
            log=context.log.output,
        )

    def _report(self, activity: Activity) -> None:
        if isinstance(activity, Spent):
            self._charge(activity.usage)
        else:
            self._context.emit(activity)

    def _charge(self, usage: gtd.Usage) -> None:
        # Written down at once, so that not even killing the driver gives the money back.
        if usage.cost is not None or usage.tokens:
            self._usage = usage
            self._context.journal.note(spent=add(self._spent_before, usage), spent_at=self._position.tip)

    def _require_turns_left(self) -> None:
        taken, allowed = self._position.agent_turns, self._context.settings.max_turns
        if taken >= allowed:
            lead = f"The process has reached its limit of agent turns: {taken} taken, {allowed} allowed."
            raise Stop("limit", lead, "To go on, run with a higher --max-turns.")

    def _cost_stop(self) -> Stop:
        spent, allowed = self._context.cost(self._position) or 0, self._context.settings.max_cost
        lead = f"The process has reached its limit of cost: ${spent:.2f} spent, ${allowed:.2f} allowed."
        return Stop("limit", lead, "To go on, run with a higher --max-cost.")
