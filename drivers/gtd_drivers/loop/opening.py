"""What comes before a run's first beat: the lock, the check on the config, the settings, the agent and the log."""

import tempfile
from collections.abc import Mapping
from contextlib import AsyncExitStack, closing
from pathlib import Path
from typing import NamedTuple

import anyio

import gtd
from gtd_drivers import agents
from gtd_drivers.events import RunStart
from gtd_drivers.loop import settings
from gtd_drivers.loop.answers import Answers
from gtd_drivers.loop.context import Context, require_own_config
from gtd_drivers.loop.journal import Journal
from gtd_drivers.loop.workspace import Workspace
from gtd_drivers.record.log import RunLog
from gtd_drivers.record.reporter import Reporter
from gtd_drivers.system.children import sole_parent
from gtd_drivers.system.environment import GIT_LOCATIONS, child_env
from gtd_drivers.system.lock import locked


class RunRequest(NamedTuple):
    """A run as the caller asked for it."""

    path: Path
    env: Mapping[str, str]
    agent: agents.Agent | str | None
    permissions: agents.Permissions | None
    limits: settings.Limits
    answers: Answers
    accepts_config: bool


async def find_engine(request: RunRequest) -> gtd.Engine:
    """Return the engine for the worktree, seeing the repository as the scripts that it prints will."""
    env = {name: value for name, value in request.env.items() if name not in GIT_LOCATIONS}
    return await anyio.to_thread.run_sync(gtd.Engine, request.path, env)


async def open_run(
    engine: gtd.Engine, request: RunRequest, reporter: Reporter, resources: AsyncExitStack
) -> tuple[Context, agents.Agent]:
    """Take the worktree over until `resources` close, and announce the run."""
    resources.enter_context(locked(engine.git_dir))
    await resources.enter_async_context(sole_parent(engine.git_dir))
    # Before the config is read: an agent may have broken it, or raised its own limits in it.
    journal = Journal(engine.git_dir)
    require_own_config(journal, engine.root, accepted=request.accepts_config)

    scratch = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="gtd-loop-")))
    env = child_env({**request.env, **request.answers.secrets}, engine.root, engine.git_dir)
    worktree = Workspace(engine, env, scratch)
    beat, config = await worktree.ask(lambda engine: (engine.next(), engine.config()))
    journal.catch_up(beat.position)

    agent = request.agent
    name = agent if isinstance(agent, str) else None
    terms = settings.resolve(config, request.env, agent=name, permissions=request.permissions, limits=request.limits)
    if agent is None or isinstance(agent, str):
        agent = agents.choose(terms.agent, config.loop.get("agents"), env, terms.permissions)

    log = resources.enter_context(closing(RunLog(engine.root / beat.log, reporter.secrets)))
    reporter.log, reporter.config = log, config
    context = Context(worktree, terms, journal, reporter.secrets, log, reporter.emit)
    reporter.emit(_announcement(context, beat.position, agent))
    return context, agent


def _announcement(context: Context, position: gtd.Position, agent: agents.Agent) -> RunStart:
    terms = context.settings
    return RunStart(
        worktree=str(context.worktree.root),
        state=position.state,
        cost=context.cost(position),
        turns=position.agent_turns,
        agent=getattr(agent, "name", type(agent).__name__.lower()),
        permissions=terms.permissions,
        permissions_origin=terms.origins.get("permissions"),
        max_cost=terms.max_cost,
        max_turns=terms.max_turns,
        log=str(context.log.path),
    )
