import os
import re
import sys
from pathlib import Path

import anyio
import pytest

import gtd
import gtd_drivers
from gtd_drivers import Loop, events
from gtd_drivers.agents import Bash, Spent
from gtd_drivers.record.option_names import as_options
from gtd_drivers.record.outcomes import read_outcome
from tests.drivers.driving import Scripted, alive, drive, spending, tiny, written_pid
from tests.support.player import AGENT_CMD, REVIEW, TEST_COMMAND, play_until
from tests.support.repo import Repo, require

PROJECT = Path(__file__).parents[2]
B = {"b.txt": "b\n"}


@pytest.fixture(params=["asyncio", "trio"])
def anyio_backend(request):
    return request.param


@pytest.mark.anyio
async def test_the_caller_decides_between_beats(repo):
    seen = []
    async with Loop(tiny(repo, at="idle").path, agent=Scripted(repo, B, {"c.txt": "c\n"}), env=repo.env) as loop:
        await loop.start("Do it.")
        async for beat in loop:
            seen.append(beat.position.state)
            if seen[-1] == "gate" and seen.count("gate") == 1:
                repo.write({"a.txt": "more\n"})
            elif seen[-1] == "gate":
                loop.accept()
    assert seen == ["idle", "work", "check", "gate", "work", "check", "gate"]
    assert (loop.outcome.reason, loop.outcome.turns, repo.subjects()[0]) == ("complete", 2, "feat: tiny")


@pytest.mark.anyio
async def test_leaving_the_loop_leaves_the_beat_undone(repo):
    async with Loop(tiny(repo).path, agent=Scripted(repo), env=repo.env) as loop:
        async for _ in loop:
            break
    assert (loop.outcome.reason, loop.outcome.state, loop.outcome.actor) == ("paused", "work", "agent")


@pytest.mark.anyio
async def test_loops_run_side_by_side_and_cancelling_one_spares_the_other(repo, home):
    other = tiny(Repo.create(home / "other", repo.env))
    tip = tiny(repo).head
    stuck = Bash(f"echo b >b.txt; git add -A; git commit -qm b; setsid sleep 600 & echo $! >{home}/pid; wait")
    heard = []

    async def get_stuck():
        await gtd_drivers.run(repo.path, agent=stuck, env=repo.env, on_event=heard.append)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(get_stuck)
        pid = await anyio.to_thread.run_sync(written_pid, home / "pid")
        outcome = await gtd_drivers.run(other.path, agent=Bash("echo b >b.txt"), env=other.env)
        with pytest.raises(gtd_drivers.Busy, match=f"pid {os.getpid()}"):
            await gtd_drivers.run(repo.path, agent=stuck, env=repo.env)
        tasks.cancel_scope.cancel()
    assert (outcome.reason, heard[-1].outcome, alive(pid)) == ("gate", "interrupted", False)
    assert (repo.head, repo.read("b.txt")) == (tip, "b\n")
    assert (await gtd_drivers.run(repo.path, agent=Bash("true"), env=repo.env)).reason == "gate"


@pytest.mark.anyio
async def test_a_cancelled_turn_is_charged_and_its_config_change_is_stopped(repo):
    with anyio.CancelScope() as scope:
        move = [
            {".gtdrc.json": "{}"},
            lambda task: task.report(Spent(spending("2").usage)),
            lambda task: scope.cancel(),
        ]
        agent = Scripted(repo, [*move, lambda task: anyio.sleep_forever()])
        await gtd_drivers.run(tiny(repo).path, agent=agent, env=repo.env)
    assert (await gtd_drivers.run(repo.path, agent=agent, env=repo.env)).reason == "config-changed"
    repo.write({".gtdrc.json": None})
    assert (await gtd_drivers.run(repo.path, agent=Scripted(repo, B), env=repo.env)).cost == 2


@pytest.mark.anyio
async def test_carrying_on_after_cancelling_a_beat_does_not_get_round_the_config_stop(repo):
    scope = anyio.CancelScope()
    agent = Scripted(repo, [{".gtdrc.json": "{}"}, lambda task: scope.cancel(), lambda task: anyio.sleep_forever()])
    async with Loop(tiny(repo).path, agent=agent, env=repo.env) as loop:
        with scope:
            await loop.step()
        assert (await loop.step()).reason == "config-changed"


def test_the_library_prints_nothing_and_leaves_its_host_as_it_was(repo, capfd):
    before = Path.cwd(), dict(os.environ)
    drive(tiny(repo), B)
    assert (capfd.readouterr(), (Path.cwd(), dict(os.environ))) == (("", ""), before)


def test_an_agent_that_raises_ends_the_run_and_frees_the_worktree(repo):
    heard = []
    with pytest.raises(ZeroDivisionError):
        drive(tiny(repo), lambda task: 1 / 0, on_event=heard.append)
    assert [type(event) for event in heard[-3:]] == [events.AgentEnd, events.Error, events.RunEnd]
    assert drive(repo, B).reason == "gate"


def test_the_agent_can_be_replaced_between_beats(repo):
    async def swap():
        async with Loop(tiny(repo).path, agent=Scripted(repo), env=repo.env) as loop:
            loop.agent = Scripted(repo, B)
            await loop.step()

    anyio.run(swap)
    assert repo.state == "check"


def test_a_failure_to_begin_is_raised_and_announced(repo):
    repo.write({".gtdrc": "colour: red"})
    heard = []
    with pytest.raises(gtd.ConfigError, match="colour"):
        drive(repo, on_event=heard.append)
    assert [type(event) for event in heard] == [events.RunStart, events.Error, events.RunEnd]


def test_a_repository_that_only_a_person_can_sort_out_blocks_the_run(repo):
    repo.commit("gtd(agent): idle → gone")
    run = drive(repo)
    assert (run.reason, run.outcome.exit_code(headless=True)) == ("refused", 2)
    assert "gtd abandon" in run.message


def test_a_landing_that_was_cut_short_is_tidied_up_and_starts_nothing(repo):
    require("ps")
    repo.env["GTD_TESTCOMMAND"] = "true"
    play_until(repo, "build.squashing", entry="build.review.reviewing")
    repo.install_hook("reference-transaction", '[ "$1" != committed ] || kill -9 -- -$(ps -o pgid= $$ | tr -d " ")')
    assert drive(repo, {".gtd/COMMIT_MSG.md": "feat: it\n"}).reason == "error"
    repo.write({".git/hooks/reference-transaction": None})
    assert (drive(repo).reason, repo.subjects()[0], repo.git("status", "--porcelain")) == ("idle", "feat: it", "")


def test_the_log_is_started_afresh_where_the_beat_says(repo, home):
    tiny(repo).env["GTD_LOOP_LOG"] = str(home / "logs" / "run.log")
    drive(repo, [B, lambda task: task.log(b"the agent's output")])
    assert re.search(r"(?m)^the agent's output\ntime=\S+ event=agent_end state=work", repo.read("../logs/run.log"))
    drive(repo)
    assert "agent_end" not in repo.read("../logs/run.log")


def test_a_squash_of_pushed_turns_says_so(repo, home):
    tiny(repo, at="gate").git("update-ref", "refs/remotes/origin/trunk", "HEAD")
    assert "must be forced" in drive(repo, consent="given").of(events.Landed)[0].notes


def test_every_public_name_exists():
    assert all(getattr(gtd_drivers, name) for name in gtd_drivers.__all__)
    assert not hasattr(gtd_drivers, "Lop")


def python(repo, *args, **options):
    repo.env = {"GTD_TESTCOMMAND": TEST_COMMAND, "GTD_LOOP_AGENT_CMD": AGENT_CMD} | repo.env
    done = repo.run(sys.executable, *args, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_example_orchestrator_retries_the_baseline_and_holds_a_package_to_its_budget(repo, home):
    repo.env |= {"GTD_TESTCOMMAND": f"test -e {home}/warm || ! touch {home}/warm", "AGENT_COST": "5"}
    printed = python(repo, PROJECT / "examples/orchestrator.py", "Build it.")
    assert "Trying it once more" in printed
    assert "paused at packages.item.spec.review" in printed


def test_the_example_agent_takes_a_change_to_its_review(repo):
    repo.commit("document", {"README.md": "The colour.\n"})
    assert "Edit README.md" in python(repo, PROJECT / "examples/in_process_agent.py", "colour", "color")
    assert (repo.state, repo.read("README.md")) == ("quick.await-review", "The color.\n")


def test_the_examples_in_the_docs_run(repo):
    blocks = re.findall(r"(?s)```python\n(.*?)```", (PROJECT / "docs/library.md").read_text())
    printed = python(repo, "-c", "\n".join(blocks), stdin="Shorter, please.\nok\n")
    assert f"gate {REVIEW}" in printed
    assert (printed.count("A remark"), printed.endswith("complete\n")) == (2, True)


@pytest.mark.anyio
async def test_an_async_listener_gets_every_event_in_order_and_while_the_agent_works(repo):
    heard, told = [], anyio.Event()

    async def listen(event):
        await anyio.sleep(0.01 if isinstance(event, events.RunStart) else 0)
        heard.append(events.TYPES[type(event)])
        if isinstance(event, events.AgentStart):
            told.set()

    agent = Scripted(repo, [lambda task: told.wait(), B])
    await gtd_drivers.run(tiny(repo).path, agent=agent, env=repo.env, on_event=listen, once=True)
    assert heard == ["run_start", "beat_start", "agent_start", "agent_end", "landed", "run_end"]


@pytest.mark.anyio
async def test_an_async_listener_hears_the_end_of_a_cancelled_run(repo):
    heard = []

    async def listen(event):
        await anyio.sleep(0.01)
        heard.append(event)

    with anyio.CancelScope() as scope:
        agent = Scripted(repo, [lambda task: scope.cancel(), lambda task: anyio.sleep_forever()])
        await gtd_drivers.run(tiny(repo).path, agent=agent, env=repo.env, on_event=listen)
    assert (scope.cancelled_caught, heard[-1].reason) == (True, "interrupted")
    assert read_outcome(repo.path / ".git") == heard[-1]


def test_an_error_in_an_async_listener_is_raised_as_it_is(repo):
    async def listen(event):
        if isinstance(event, events.BeatStart):
            raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        drive(tiny(repo, at="gate"), on_event=listen)


@pytest.mark.parametrize(
    ("moves", "limits"),
    [([B], {}), ([{}], {}), ([{".gtdrc.json": "{}"}], {}), ([], {"turns": 0}), ([], {"cost": 0})],
    ids=["gate", "stall", "config", "turns", "cost"],
)
def test_the_librarys_messages_name_no_option_and_a_commands_do(repo, moves, limits):
    message = drive(tiny(repo), *moves, limits=gtd_drivers.Limits(**limits)).message
    assert ("--" in message, "--" in as_options(message)) == (False, True)


def test_the_bundled_gates_name_no_option_to_a_program(repo):
    repo.env["GTD_TESTCOMMAND"] = "false"
    run = drive(repo, sketch="Do it.")
    assert (run.outcome.state, "--" in run.message) == ("start-gate.blocked", False)
    assert ["--" in drive(repo, consent=consent).message for consent in ("shown", "given")] == [False, False]
    assert "--entry fix-precheck" in drive(repo, terminal=True).message


def test_a_bad_limit_is_named_as_the_program_gave_it(repo):
    with pytest.raises(gtd.UsageError, match=r"`Limits\.turns` must be a whole number"):
        drive(tiny(repo), limits=gtd_drivers.Limits(turns=-1))


def test_a_cost_stays_an_estimate_until_its_process_ends(repo):
    first = drive(tiny(repo), [B, spending("1", estimated=True)])
    assert [run.outcome.estimated for run in (first, drive(repo, consent="given"), drive(repo))] == [True, True, False]


def test_each_tier_can_have_its_agent_and_a_model_holds_for_the_run(repo):
    base, smart = Scripted(repo, B), Scripted(repo, {"c.txt": "c\n"})
    drive(tiny(repo), agent={"base": base, "smart": smart})
    repo.write({"a.txt": "more\n"})
    drive(repo, agent={"base": base, "smart": smart}, model="smart")
    assert [task.model for task in (*base.tasks, *smart.tasks)] == ["base", "smart"]


def test_a_cost_is_still_an_estimate_after_a_run_that_left_no_outcome(repo):
    drive(tiny(repo), [B, spending("1", estimated=True)], once=True)
    (repo.path / ".git/gtd-outcome.json").unlink()
    assert drive(repo).outcome.estimated
