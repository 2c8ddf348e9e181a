"""What comes before a run's first beat: the lock, the check on the config, the settings, the agent and the log."""

from collections.abc import Iterator
from contextlib import AsyncExitStack, closing

import anyio

import gtd
from gtd_drivers import agents
from gtd_drivers.events import Notice, RunStart
from gtd_drivers.loop.context import Context, require_own_config
from gtd_drivers.loop.gates.person import require_person
from gtd_drivers.loop.journal import Journal
from gtd_drivers.loop.request import RunRequest
from gtd_drivers.loop.workspace import Workspace, scratch_folder
from gtd_drivers.record.log import RunLog
from gtd_drivers.record.masking import Secrets
from gtd_drivers.record.outcomes import drop_outcome
from gtd_drivers.record.reporter import Reporter
from gtd_drivers.system.children import sole_parent
from gtd_drivers.system.environment import child_env
from gtd_drivers.system.git import Git
from gtd_drivers.system.lock import locked

_TEST_COMMAND = "testCommand"


async def open_run(
    engine: gtd.Engine, request: RunRequest, reporter: Reporter, resources: AsyncExitStack
) -> tuple[Context, agents.Agent]:
    """Take the worktree over until `resources` close, and announce the run."""
    accepts_config = request.consent == "given"
    if accepts_config:
        require_person(engine.common_dir, request.env)
    resources.enter_context(locked(engine.git_dir))
    drop_outcome(engine.git_dir)
    reporter.git_dir = engine.git_dir
    await resources.enter_async_context(sole_parent(engine.git_dir))
    # Before the config is read: an agent may have broken it, or raised its own limits in it.
    journal = Journal(engine.git_dir)
    require_own_config(journal, engine.root, accepted=accepts_config)

    env = child_env(request.env, engine.root, engine.git_dir)
    secrets = reporter.secrets = await anyio.to_thread.run_sync(
        Secrets.of, Git(engine.root, env), request.options.answers.secrets
    )
    scratch = resources.enter_context(scratch_folder(engine.git_dir))
    workspace = Workspace(engine, env | dict(secrets.for_children), scratch)
    beat, config = await workspace.ask(lambda engine: (engine.next(), engine.config()))
    reporter.rests_at(beat.position, config)
    journal.catch_up(beat.position)

    settings = request.options.settings(config, request.env)
    agent = request.options.choose_agent(settings, config, workspace.env)
    log = reporter.log = resources.enter_context(closing(RunLog(engine.root / beat.log, secrets)))
    context = Context(workspace, settings, journal, secrets, log, reporter.emit)
    reporter.emit(_announcement(context, beat.position, agent, request))
    notices = await workspace.ask(lambda engine: list(_config_notices(engine, beat.position, request)))
    for message in (*notices, *agents.notices(agent, workspace.env)):
        reporter.emit(Notice(message))
    return context, agent


def _announcement(context: Context, position: gtd.Position, agent: agents.Agent, request: RunRequest) -> RunStart:
    settings = context.settings
    return RunStart(
        worktree=str(context.workspace.root),
        state=position.state,
        cost=context.cost(position),
        turns=position.agent_turns,
        agent=agents.name_of(agent),
        permissions=settings.permissions,
        permissions_origin=settings.origins.get("permissions"),
        max_cost=settings.max_cost,
        max_turns=settings.max_turns,
        log=str(context.log.path),
        test_command={**position.vars, **request.variables}.get(_TEST_COMMAND),
        estimated=context.journal.record.estimated,
    )


def _config_notices(engine: gtd.Engine, position: gtd.Position, request: RunRequest) -> Iterator[str]:
    for path in engine.unread_configs():
        yield f"{path} is not read: gtd reads a config only in the repository's root or above. Move it there."
    if _TEST_COMMAND not in request.variables and engine.guesses_test_command():
        yield (
            f"`{position.vars[_TEST_COMMAND]}` is a guess: nothing in this project says how it is tested. "
            f"Set `vars.{_TEST_COMMAND}` in .gtdrc."
        )
