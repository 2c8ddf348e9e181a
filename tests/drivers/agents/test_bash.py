from decimal import Decimal

import anyio
import pytest

import gtd
from gtd_drivers.agents import Bash, Failure, Result, Spent
from tests.drivers.agents.processes import until
from tests.drivers.agents.stage import SESSION


def test_the_command_is_told_about_its_turn(stage):
    names = ("PROMPT", "STATE", "MODEL", "MEMORY", "SESSION_ID", "MEMORY_RESUME")
    command = f"printf '%s|' {' '.join(f'$GTD_LOOP_{name}' for name in names)} $PWD; cat - $GTD_LOOP_PROMPT_FILE"
    result = stage.run(Bash(command), prompt="$(é)", state="a.b", model="smart", memory="a#1", resume=True)
    assert result == Result()
    assert stage.log.decode() == f"$(é)|a.b|smart|a#1|{SESSION}|1|{stage.worktree}|$(é)$(é)"


@pytest.mark.parametrize("prompt", ["é" * 70_000, "a\0b"], ids=["long", "NUL"])
def test_a_prompt_that_fits_no_variable_still_arrives(stage, prompt):
    stage.env["GTD_LOOP_PROMPT"] = "an outer loop's prompt"
    stage.run(Bash('echo "${GTD_LOOP_PROMPT-unset}"; cat - "$GTD_LOOP_PROMPT_FILE"'), prompt=prompt)
    assert stage.log.decode() == f"unset\n{prompt}{prompt}"


@pytest.mark.parametrize(
    ("written", "cost"), [("0.25\\n", "0.25"), ("\\xef\\xbb\\xbf 100\\r\\n", "100"), ("0", "0"), ("", "None")]
)
def test_the_cost_file_is_read_as_people_write_it(stage, written, cost):
    result = stage.run(Bash(f"printf '{written}' >$GTD_LOOP_COST_FILE"))
    assert (str(result.usage.cost), result.failure) == (cost, None)


@pytest.mark.parametrize("written", ["$1", "-1", "NaN", "1e999", "1,5"])
def test_a_cost_that_is_no_amount_fails_the_turn(stage, written):
    failure = stage.run(Bash(f"echo '{written}' >$GTD_LOOP_COST_FILE")).failure
    assert failure.message == f"GTD_LOOP_COST_FILE must hold a number of dollars, such as 0.25, not {written!r}"


@pytest.mark.parametrize(("end", "how"), [("exit 2", "exited with status 2"), ("kill -9 $$", "was ended by signal 9")])
def test_a_failed_command_is_quoted_and_charged(stage, end, how):
    result = stage.run(Bash(f"echo 2 >$GTD_LOOP_COST_FILE; echo oops >&2; {end}", models={"base": "m"}), model="base")
    assert result[:2] == (gtd.Usage(Decimal(2), model="m"), Failure("crashed", f"the agent {how}:\noops"))


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
def test_a_cancelled_command_is_charged(stage, backend):
    async def interrupt():
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(Bash("echo 2 >$GTD_LOOP_COST_FILE; : >up; exec sleep 1000").run, stage.task(grace=0.1))
            await until((stage.worktree / "up").exists)
            tasks.cancel_scope.cancel()

    anyio.run(interrupt, backend=backend)
    assert stage.activities == [Spent(gtd.Usage(Decimal(2)))]


def test_a_conversation_that_fails_twice_running_is_replaced_for_good(stage):
    agent = Bash(
        f'echo "$GTD_LOOP_SESSION_ID $GTD_LOOP_MEMORY_RESUME" >>calls; [ "$GTD_LOOP_SESSION_ID" != {SESSION} ]'
    )
    assert [bool(stage.run(agent, resume=True).failure) for _ in range(3)] == [True, False, False]
    calls = [line.split() for line in (stage.worktree / "calls").read_text().splitlines()]
    assert calls == [[SESSION, "1"], [SESSION, "1"], [calls[2][0], "0"], [calls[2][0], "1"]]
