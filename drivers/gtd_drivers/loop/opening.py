"""What comes before a run's first beat: the lock, the check on the config, the settings, the agent and the log."""

from collections.abc import Iterator, Mapping
from contextlib import AsyncExitStack, closing
from pathlib import Path
from typing import NamedTuple

import anyio

import gtd
from gtd_drivers import agents
from gtd_drivers.events import Notice, RunStart
from gtd_drivers.loop import settings
from gtd_drivers.loop.context import Context, require_own_config
from gtd_drivers.loop.gates.answers import Answers
from gtd_drivers.loop.gates.person import require_person
from gtd_drivers.loop.journal import Journal
from gtd_drivers.loop.workspace import Workspace, scratch_folder
from gtd_drivers.record.log import RunLog
from gtd_drivers.record.masking import Secrets
from gtd_drivers.record.outcomes import take_outcome
from gtd_drivers.record.reporter import Reporter
from gtd_drivers.system.children import sole_parent
from gtd_drivers.system.environment import child_env
from gtd_drivers.system.git import Git
from gtd_drivers.system.lock import locked

AgentChoice = agents.Agent | str | Mapping[str, agents.Agent | str] | None
"""An agent or its name, one of those for each tier, or None for the one that the settings give."""

_TEST_COMMAND = "testCommand"


class RunRequest(NamedTuple):
    """A run as the caller asked for it."""

    path: Path
    env: Mapping[str, str]
    agent: AgentChoice
    model: str | None
    permissions: agents.Permissions | None
    limits: settings.Limits
    answers: Answers
    accepts_config: bool
    variables: Mapping[str, str] = {}
    """The vars of a process that the run is about to start."""


async def open_run(
    engine: gtd.Engine, request: RunRequest, reporter: Reporter, resources: AsyncExitStack
) -> tuple[Context, agents.Agent]:
    """Take the worktree over until `resources` close, and announce the run."""
    if request.accepts_config:
        require_person(engine.common_dir, request.env)
    resources.enter_context(locked(engine.git_dir))
    last = take_outcome(engine.git_dir)
    reporter.git_dir = engine.git_dir
    await resources.enter_async_context(sole_parent(engine.git_dir))
    # Before the config is read: an agent may have broken it, or raised its own limits in it.
    journal = Journal(engine.git_dir)
    require_own_config(journal, engine.root, accepted=request.accepts_config)

    env = child_env(request.env, engine.root, engine.git_dir)
    secrets = reporter.secrets = await anyio.to_thread.run_sync(
        Secrets.of, Git(engine.root, env), request.answers.secrets
    )
    scratch = resources.enter_context(scratch_folder(engine.git_dir))
    workspace = Workspace(engine, env | dict(secrets.for_children), scratch)
    beat, config = await workspace.ask(lambda engine: (engine.next(), engine.config()))
    reporter.rests_at(beat.position, config)
    journal.catch_up(beat.position)

    terms, agent = _terms(request, config, workspace.env)
    log = reporter.log = resources.enter_context(closing(RunLog(engine.root / beat.log, secrets)))
    context = Context(workspace, terms, journal, secrets, log, reporter.emit)
    # History holds the cost, but not that it was an estimate.
    estimated = bool(last and last.estimated and beat.position.turns)
    reporter.emit(_announcement(context, beat.position, agent, request)._replace(estimated=estimated))
    notices = await workspace.ask(lambda engine: list(_config_notices(engine, beat.position, request)))
    for message in (*notices, *agents.notices(agent, workspace.env)):
        reporter.emit(Notice(message))
    return context, agent


def _terms(request: RunRequest, config: gtd.Config, env: Mapping[str, str]) -> tuple[settings.Settings, agents.Agent]:
    name = request.agent if isinstance(request.agent, str) else None
    terms = settings.resolve(
        config, request.env, agent=name, model=request.model, permissions=request.permissions, limits=request.limits
    )
    wanted = terms.agent if name or request.agent is None else request.agent
    return terms, agents.choose(wanted, config.loop.get("agents"), env, terms.permissions)


def _announcement(context: Context, position: gtd.Position, agent: agents.Agent, request: RunRequest) -> RunStart:
    terms = context.settings
    return RunStart(
        worktree=str(context.workspace.root),
        state=position.state,
        cost=context.cost(position),
        turns=position.agent_turns,
        agent=agents.name_of(agent),
        permissions=terms.permissions,
        permissions_origin=terms.origins.get("permissions"),
        max_cost=terms.max_cost,
        max_turns=terms.max_turns,
        log=str(context.log.path),
        test_command={**position.vars, **request.variables}.get(_TEST_COMMAND),
    )


def _config_notices(engine: gtd.Engine, position: gtd.Position, request: RunRequest) -> Iterator[str]:
    for path in engine.unread_configs():
        yield f"{path} is not read: gtd reads a config only in the repository's root or above. Move it there."
    if _TEST_COMMAND not in request.variables and engine.guesses_test_command():
        yield (
            f"`{position.vars[_TEST_COMMAND]}` is a guess: nothing in this project says how it is tested. "
            f"Set `vars.{_TEST_COMMAND}` in .gtdrc."
        )
