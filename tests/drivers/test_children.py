"""Children are fed, drained and ended, with all that they started."""

import asyncio
import os
import signal
import subprocess
import sys
import uuid
from pathlib import Path

import anyio
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gtd
from gtd_drivers.system.children import CannotStart, Child, Lines, Tail, run_child, sole_parent
from gtd_drivers.system.environment import child_env
from tests.drivers.agents.processes import alive, until
from tests.support.repo import write_executable

pytestmark = pytest.mark.anyio

# Long enough that a test which waited for it would time out.
FOR_EVER = 1000
HIDING = {
    "in the background": "{} &",
    "in its own session": "setsid {} &",
    "daemonised": "(setsid {} >/dev/null 2>&1 &)",
    "orphaned with no environment": "(env -i {} &)",
    "in its own session with no environment": "setsid env -i {} &",
}


@pytest.fixture(params=["asyncio", "trio"])
def anyio_backend(request):
    return request.param


@pytest.fixture
def name():
    return f"sleeper-{uuid.uuid4()}"


@pytest.fixture
def bash(tmp_path, env):
    return lambda script, **terms: Child(["bash", "-c", script], tmp_path, env, **{"grace": 0.1, **terms})


def sleeper(name, first=""):
    return f'$BASH -c \'{first}\nexec -a {name} "$0" {FOR_EVER}\' "$(command -v sleep)"'


async def cancel_when(condition, child):
    output = bytearray()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(run_child, child, output.extend)
        await until(condition)
        tasks.cancel_scope.cancel()
    return bytes(output)


async def test_a_child_gets_its_input_whole_while_both_pipes_are_drained(bash):
    text = "é\udcff" * 300_000
    out, err = bytearray(), bytearray()
    assert await run_child(bash("head -c 300000 /dev/zero >&2; cat; exit 3", stdin=text), out.extend, err.extend) == 3
    assert (out, err) == (os.fsencode(text), bytes(300_000))


async def test_a_child_need_not_read_its_input_and_its_streams_can_be_merged(bash):
    out = bytearray()
    assert await run_child(bash("echo a; echo b >&2; echo c", stdin="x" * 1_000_000), out.extend) == 0
    assert out == b"a\nb\nc\n"


@pytest.mark.parametrize("argv", [["no-such-program"], ["bash", "a\0b"]])
async def test_a_program_that_cannot_start_is_named(tmp_path, env, argv):
    with pytest.raises(CannotStart, match=f"cannot start {argv[0]}"):
        await run_child(Child(argv, tmp_path, env), print)


@pytest.mark.parametrize("hiding", HIDING)
async def test_no_descendant_survives_cancellation(bash, name, hiding):
    await cancel_when(lambda: alive(name), bash(f"{HIDING[hiding].format(sleeper(name))}\nsleep {FOR_EVER}"))
    assert not alive(name)


async def test_a_child_is_interrupted_then_terminated_then_killed_and_is_heard_meanwhile(bash, tmp_path):
    script = "trap 'echo INT' INT; trap 'echo TERM' TERM; echo $$ >pid; mv pid ready; while :; do sleep 9 & wait; done"
    output = await cancel_when((tmp_path / "ready").exists, bash(script, grace=0.5))
    assert [word for word in output.split() if word.isupper()] == [b"INT", b"TERM"]
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "ready").read_text()), 0)


def test_cancelling_an_asyncio_task_again_and_again_ends_the_family_too(bash, name):
    async def main():
        task = asyncio.create_task(run_child(bash(f"setsid {sleeper(name)} & wait"), print))
        await until(lambda: alive(name))
        while not task.done():
            task.cancel()
            await asyncio.sleep(0.01)
        assert task.cancelled()

    asyncio.run(main())
    assert not alive(name)


def test_cancelling_a_child_that_is_still_being_started_ends_its_family(bash, name):
    async def main():
        started_before = psutil.Process().children()
        task = asyncio.create_task(run_child(bash(f"setsid {sleeper(name)} & wait"), print))
        while psutil.Process().children() == started_before:  # noqa: ASYNC110
            await asyncio.sleep(0)
        # The event loop is held up, as it may be by other loops.
        while not alive(name):
            pass
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(main())
    assert not alive(name)


async def test_cancelling_one_child_leaves_its_sibling_alone(bash, name):
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(run_child, bash(sleeper(f"{name}-sibling")), print)
        await cancel_when(lambda: alive(name) and alive(f"{name}-sibling"), bash(sleeper(name)))
        assert (alive(name), alive(f"{name}-sibling")) == (False, True)
        tasks.cancel_scope.cancel()


async def test_a_failing_sink_ends_the_child_and_raises_its_own_error(bash, name):
    def full_disk(_):
        raise OSError("no space left")

    with pytest.raises(OSError, match="no space left"):
        await run_child(bash(sleeper(name, "echo hello")), full_disk)
    assert not alive(name)


async def test_what_a_finished_child_left_holding_its_pipe_is_ended(bash, name):
    script = f"mkfifo up; setsid {sleeper(name, 'echo >up')} & read -r <up; echo done"
    out = bytearray()
    assert await run_child(bash(script), out.extend) == 0
    assert out == b"done\n"
    assert not alive(name)


async def test_input_that_nobody_reads_holds_nothing_up(bash, name):
    script = f"mkfifo up; {sleeper(name, 'echo >up')} <&0 & read -r <up"
    assert await run_child(bash(script, stdin="x" * 1_000_000), print) == 0


async def test_late_output_of_a_finished_child_is_kept(bash):
    out = bytearray()
    await run_child(bash("(sleep 0.1; echo late) &", grace=FOR_EVER), out.extend)
    assert out == b"late\n"


async def test_daemons_are_spared_on_request(bash, name):
    out = bytearray()
    await run_child(bash(f"{sleeper(name)} & echo $!", spare_daemons=True), out.extend)
    await until(lambda: alive(name))
    os.kill(int(out), signal.SIGKILL)


async def test_a_child_that_has_answered_is_ended_however_much_more_it_says(bash):
    out = bytearray()
    script = "while :; do echo answer; sleep 0.01; done"
    assert await run_child(bash(script), out.extend, answered=lambda: b"answer" in out) == 0


async def test_a_child_that_takes_its_answer_back_gets_its_time_back(bash):
    heard = []
    script = "mkfifo heard; echo answer; read -r <heard; echo more; sleep 0.7"

    def hear(chunk):
        heard.append(chunk)
        if len(heard) == 1:
            (child.cwd / "heard").write_text("\n")

    child = bash(script, grace=0.5)
    assert await run_child(child, hear, answered=lambda: len(heard) == 1) == 0


def test_a_flood_takes_bounded_memory_and_a_clean_exit_needs_no_process_table(env):
    program = """
import anyio, os, pathlib, sys, tracemalloc
from gtd_drivers.system.children import *
lines = []
child = Child(["bash", "-c", "head -c 200000000 /dev/zero; echo; echo end"], pathlib.Path(), os.environ, "", True)
tracemalloc.start()
anyio.run(run_child, child, tee(Lines(lines.append), Tail()))
assert lines == [b"end"]
assert tracemalloc.get_traced_memory()[1] < MAX_LINE_BYTES / 4
assert "psutil" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], env=env, check=True)


@given(st.lists(st.text("a\n\r\u2028", max_size=12)), st.sampled_from([b"", b"a"]))
def test_lines_do_not_depend_on_how_the_output_was_cut(chunks, start):
    found = []
    lines = Lines(found.append, start, limit=8)
    for chunk in chunks:
        lines(chunk.encode())
    lines.flush()
    whole = "".join(chunks).encode().split(b"\n")
    assert found == [line for line in whole if line.startswith(start) and 0 < len(line) <= 8]


def test_a_tail_keeps_the_end_as_text():
    tail = Tail(4)
    tail("aé".encode())
    tail(b"bc\n")
    assert tail.text == "\ufffdbc"


def test_children_are_not_pointed_at_another_repository_or_pane(repo):
    unwanted = dict.fromkeys(["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "HERDR_PANE_ID", "HERDR_ENV"], "x")
    env = child_env(repo.env | unwanted | {"PWD": "/elsewhere"}, repo.path, repo.path / ".git")
    assert not unwanted.keys() & env.keys()
    assert env.items() >= (repo.env | {"PWD": str(repo.path)}).items()
    assert not (repo.path / ".git/gtd-bin").exists()


def test_children_find_this_gtd_and_nothing_else_of_its_environment(repo, home):
    write_executable(home / "bin/gtd", "echo another gtd")
    repo.write({"gtd/__init__.py": "raise SystemExit('the project has a gtd of its own')"})
    env = child_env(repo.env, repo.path, repo.path / ".git")
    assert gtd.__version__ in repo.run("gtd", "--version", env=env).stdout
    added, _, rest = env["PATH"].partition(os.pathsep)
    assert ([path.name for path in Path(added).iterdir()], rest) == (["gtd"], repo.env["PATH"])


def test_the_next_driver_ends_what_a_killed_one_left_in_its_worktree_alone(tmp_path, env, name):
    program = """
import anyio, os, pathlib, sys
from gtd_drivers.system.children import *
from gtd_drivers.system.environment import child_env
async def main(here=pathlib.Path.cwd()):
    async with sole_parent(here):
        await run_child(Child(["bash", "-c", sys.argv[1]], here, child_env(os.environ, here, here)), print)
anyio.run(main)
"""

    async def take_over(directory):
        async with sole_parent(directory):
            return alive(f"{name}-one"), alive(f"{name}-two")

    for worktree in ("one", "two"):
        (tmp_path / worktree).mkdir()
        script = f"setsid {sleeper(f'{name}-{worktree}')} & kill -KILL $PPID"
        subprocess.run([sys.executable, "-c", program, script], cwd=tmp_path / worktree, env=env, check=False)
    anyio.run(until, lambda: alive(f"{name}-one") and alive(f"{name}-two"))
    assert [anyio.run(take_over, tmp_path / worktree) for worktree in ("one", "two")] == [(False, True), (False, False)]
