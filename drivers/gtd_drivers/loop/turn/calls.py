"""Running the agent on a prompt: within the limits, with all that it spends and does on record."""

from collections.abc import Mapping
from decimal import Decimal
from functools import partial

import anyio

import gtd
from gtd_drivers import events
from gtd_drivers.agents import Activity, Agent, Failure, Result, Spent, Task
from gtd_drivers.loop.context import Context, require_own_config, turn_start
from gtd_drivers.loop.head import head_at, head_now, moved_stop
from gtd_drivers.loop.stop import Stop, cost_limit_stop
from gtd_drivers.loop.turn import commits
from gtd_drivers.loop.turn.authorship import Authorship
from gtd_drivers.loop.turn.retries import with_retries
from gtd_drivers.record.masking import Secrets
from gtd_drivers.record.option_names import FULL_PERMISSIONS, MAX_COST, TURN_TIMEOUT
from gtd_drivers.record.pieces import MaskedPieces

_ADVICE: Mapping[str, str] = {
    "auth": "Sign in to the agent, then run again.",
    "billing": "Top up the agent's account, then run again.",
    "model": "Name a model that the agent knows under `loop.agents.<name>.models`, then run again.",
    "usage-limit": "Run again once the usage limit has reset.",
}


class AgentCalls:
    """The calls of the agent for one prompt beat, all in one conversation."""

    def __init__(self, context: Context, agent: Agent, beat: gtd.Beat) -> None:
        assert beat.session
        self.transcript = context.take_up_turn(beat.position)
        self.authorship = Authorship(context)
        self._context = context
        self._agent = agent
        self._beat = beat
        self._session = beat.session
        self._spent = Spent(gtd.Usage())
        self._spent_before = gtd.Usage()
        self._reports_activity = False
        self._words = MaskedPieces(context.secrets, lambda text: self.emit(events.Said(text.decode(errors="replace"))))

    async def ask(self, complaint: str | None = None, mend: int = 0) -> None:
        """Have the agent see the beat's prompt or a complaint through, or raise why the turn must not land."""
        context, workspace = self._context, self._context.workspace
        before = workspace.stamps((await workspace.position() if complaint else self._beat.position).changes)
        result = await with_retries(lambda: self._call(complaint, mend), self.emit)
        if result.failure:
            raise self._cost_stop() if result.failure.kind == "budget" else self._failure_stop(result.failure)
        if result.edit_denied:
            if workspace.stamps((await workspace.position()).changes) == before:
                raise Stop(
                    "error",
                    f"The agent was denied an edit and changed nothing, so its turn has not landed.{_denied(result)}",
                    f"Allow that in the agent's own settings, or run with {FULL_PERMISSIONS}.",
                    context.see_log,
                )
            context.journal.update(finished=turn_start(self._beat.position))

    def emit(self, event: events.Event) -> None:
        self.transcript.add(event)
        self.authorship.observe(event)
        self._context.emit(event)

    async def _call(self, complaint: str | None, mend: int) -> Result:
        """Run the agent once. However that ends, its spending is noted, its commits folded and the config checked."""
        journal, workspace, position = self._context.journal, self._context.workspace, self._beat.position
        task = self._task(complaint)
        await self.authorship.before_call(position.tip)
        journal.update(finished=None, changed_nothing=False)
        config = await workspace.ask(gtd.Engine.config)
        index = workspace.stamp(workspace.git_dir / "index")
        try:
            with journal.working(config.files):
                result = await self._run(task, mend)
        finally:
            self.authorship.after_call()
            fold = partial(commits.fold, index_touched=workspace.stamp(workspace.git_dir / "index") != index)
            with anyio.CancelScope(shield=True):
                folded = await workspace.with_git(fold, head_at(position), await workspace.ask(head_now))
        if folded in ("in-place", "committed") and not (result.failure or result.edit_denied):
            journal.update(finished=turn_start(position))
        await self._require_in_place(folded)
        require_own_config(journal, workspace.root)
        return result

    async def _run(self, task: Task, mend: int) -> Result:
        context, seconds = self._context, self._context.settings.turn_timeout
        self._spent_before, self._spent = context.journal.record.spent, Spent(gtd.Usage())
        self.emit(events.AgentStart(task.state, task.model, *task.session, mend))
        self.transcript.add_prompt(task.prompt)
        self._session = self._session._replace(resume=True)
        result = Result(failure=Failure("crashed", "the agent was interrupted"))
        try:
            with context.log.excerpt() as output, anyio.move_on_after(seconds) as timeout:
                result = await self._agent.run(task)
            if timeout.cancelled_caught:
                result = Result(failure=Failure("crashed", f"the agent took over {seconds:g} s ({TURN_TIMEOUT})"))
        finally:
            self._words.flush()
            if not self._reports_activity:
                # What it printed is all that is known of its words.
                self.transcript.add(events.Said(output.text))
            self._charge(Spent(result.usage, result.estimated))
            failure = result.failure and result.failure.message
            self.emit(events.AgentEnd(task.state, *self._spent.usage, failure, self._spent.estimated))
        return result

    def _task(self, complaint: str | None) -> Task:
        context, settings, position = self._context, self._context.settings, self._beat.position
        budget = settings.max_cost - (context.cost(position) or Decimal())
        if budget <= 0:
            raise self._cost_stop()
        # Only the secrets that the run was given: a short password that was merely found would garble the prompt.
        mask = Secrets(context.secrets.variables).mask
        return Task(
            prompt=mask(complaint or self._beat.content),
            cold_prompt=complaint and mask(f"{self._beat.content.rstrip()}\n\n{complaint}"),
            session=self._session._replace(resume=True) if complaint else self._session,
            worktree=context.workspace.root,
            git_dir=context.workspace.git_dir,
            env={**context.workspace.env, **commits.AGENT_ENV},
            state=position.state,
            model=settings.model or position.model,
            memory=position.memory,
            permissions=settings.permissions,
            test_command=position.vars.get("testCommand"),
            script_timeout=settings.script_timeout,
            steering=position.steering,
            budget=budget,
            report=self._report,
            log=context.log.output,
        )

    def _report(self, activity: Activity) -> None:
        if isinstance(activity, Spent):
            self._charge(activity)
            return
        self._reports_activity |= not isinstance(activity, events.Notice)
        if isinstance(activity, events.Said):
            self._words(activity.text.encode(errors="replace"))
        else:
            self._words.flush()
            self.emit(activity)

    def _charge(self, spent: Spent) -> None:
        # Written down at once, so that not even killing the driver gives the money back.
        if spent.usage.cost is not None or spent.usage.tokens:
            self._spent = spent
            total = gtd.add_usage(self._spent_before, spent.usage)
            journal = self._context.journal
            estimated = journal.record.estimated or spent.estimated
            journal.update(spent=total, spent_at=self._beat.position.tip, estimated=estimated)

    async def _require_in_place(self, folded: commits.FoldResult) -> None:
        if folded == "moved":
            raise moved_stop("the agent's turn")
        if folded == "committed":
            interrupted = await self._context.workspace.ask(gtd.Engine.next)
            if interrupted.kind != "stalled":
                raise moved_stop("the agent's turn")
            raise Stop("stalled", interrupted.content)
        if folded == "rewritten":
            raise Stop(
                "error",
                "The agent reset, merged or rebased the branch, so its turn has not landed.",
                "The branch is back where it was, and the files are as the agent left them. Check with `git status` "
                "that they undo no earlier work (`git restore PATH` brings a file back), then run again.",
            )

    def _failure_stop(self, failure: Failure) -> Stop:
        advice = _ADVICE.get(failure.kind, "Run again to have it go on.")
        if failure.resets_at:
            advice = f"Run again after {failure.resets_at.astimezone():%Y-%m-%d %H:%M %Z}, when the limit resets."
        words = self.transcript.last_words()
        quotes = [] if words[-200:] in failure.message else [gtd.quote_agent(words)]
        kept = f"Nothing has landed, and any edits are still in the tree. {advice}"
        return Stop("error", f"The turn failed: {failure.message}", *quotes, kept, self._context.see_log)

    def _cost_stop(self) -> Stop:
        spent = self._context.cost(self._beat.position) or Decimal()
        return cost_limit_stop("process", spent, self._context.settings.max_cost, MAX_COST)


def _denied(result: Result) -> str:
    return f" It may not write:{gtd.rows(result.denied)}" if result.denied else ""
