from datetime import UTC, datetime, timedelta
from decimal import Decimal

import anyio
import pytest

import gtd
from gtd_drivers import Limits, events
from gtd_drivers.agents import Result, Said, Spent, ToolEnded, ToolStarted
from gtd_drivers.loop.turn import retries
from gtd_drivers.record import option_names
from tests.drivers.driving import BAD_PLAN, PLAN, drive, failing, spending, tiny
from tests.support.repo import write_executable

B = {"b.txt": "b\n"}


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT_SECONDS", 0.01)


def trailers(repo, revision="HEAD"):
    return repo.git("log", "-1", "--format=%(trailers)", revision).strip().split("\n")


def test_the_task_holds_the_beat_and_the_terms(repo):
    beat = tiny(repo, "vars: {testCommand: make test, settingsFile: app/settings.py}").engine.next()
    (task,) = drive(repo, B, once=True, limits=Limits(cost=7)).tasks
    assert (task.prompt, task.session, task.memory) == (beat.content, beat.session, beat.position.memory)
    assert (task.state, task.model, task.permissions, task.budget) == ("work", "base", "edit", 7)
    assert (task.worktree, task.test_command, task.steering) == (repo.path, "make test", (".gtd",))
    assert (task.script_timeout, task.cold_prompt) == (1800, None)


def test_a_model_for_the_run_stands_in_for_the_states(repo):
    assert drive(tiny(repo), B, once=True, model="other").tasks[0].model == "other"


def test_an_estimated_cost_is_called_one(repo):
    (end,) = drive(tiny(repo), [B, spending("1", estimated=True)], once=True).of(events.AgentEnd)
    assert (end.cost, end.estimated) == (1, True)


def test_each_landing_names_its_commit(repo):
    landings = drive(tiny(repo), B).of(events.Landed)
    assert [landed.commit for landed in landings] == [repo.git("rev-parse", "HEAD^"), repo.head]


def test_what_the_agent_does_becomes_events(repo):
    def chatter(task):
        for activity in (Said("hello"), ToolStarted("1", "Bash", "ls"), ToolEnded("1", "Bash", failed=True)):
            task.report(activity)

    run = drive(tiny(repo), [chatter, B, spending("0.5")], once=True)
    assert run.events[3:7] == [
        events.MessageUpdate("hello"),
        events.ToolExecutionStart("1", "Bash", "ls"),
        events.ToolExecutionEnd("1", "Bash", failed=True),
        events.AgentEnd("work", Decimal("0.5"), None, "m", None),
    ]


@pytest.mark.parametrize("kind", ["error", "crashed", "auth", "billing", "model", "usage-limit"])
def test_a_failed_turn_is_no_approval(repo, kind):
    tip = tiny(repo, at="judge").head
    run = drive(repo, failing(kind))
    assert (run.reason, repo.head) == ("error", tip)
    assert f"it went {kind}" in run.message


def test_the_edits_of_a_failed_turn_stay_and_the_agent_is_asked_again(repo):
    tip = tiny(repo).head
    drive(repo, [B, failing("crashed")])
    assert (repo.head, repo.read("b.txt")) == (tip, "b\n")
    assert drive(repo, failing("crashed"), consent="given").reason == "error"
    assert repo.head == tip
    assert drive(repo, {}).reason == "gate"
    assert "b.txt" in repo.files()


def test_no_change_after_a_denied_edit_does_not_land(repo):
    tip = tiny(repo, at="judge").head
    run = drive(repo, Result(edit_denied=True, denied=(".husky/pre-commit",)))
    assert (run.reason, repo.head) == ("error", tip)
    assert option_names.FULL_PERMISSIONS in run.message
    assert ".husky/pre-commit" in run.message


def test_an_earlier_turns_edits_do_not_excuse_a_denied_one(repo):
    tip = tiny(repo).head
    drive(repo, [B, failing("crashed")])
    assert (drive(repo, Result(edit_denied=True)).reason, repo.head) == ("error", tip)


def test_a_turn_that_got_round_a_denial_lands(repo):
    assert drive(tiny(repo), [B, Result(edit_denied=True)]).reason == "gate"


def test_transient_failures_are_retried_after_ever_longer_waits(repo):
    run = drive(tiny(repo), failing("transient", "1"), failing("transient", "2"), [B, spending("4")], once=True)
    assert [(retry.reason, retry.attempt, retry.wait) for retry in run.of(events.Retry)] == [
        ("transient", 1, 0.01),
        ("transient", 2, 0.03),
    ]
    assert [task.session.resume for task in run.tasks] == [False, True, True]
    assert trailers(repo) == ["Gtd-Cost: 7 m"]


def test_retries_come_to_an_end(repo):
    run = drive(tiny(repo), *[failing("transient")] * (1 + retries.RETRIES))
    assert (run.reason, len(run.of(events.Retry))) == ("error", retries.RETRIES)


def test_a_usage_limit_is_waited_out(repo):
    times = {}

    def limited(task):
        times["reset"] = datetime.now(UTC) + timedelta(seconds=0.3)
        return failing("usage-limit", resets_at=times["reset"])

    run = drive(tiny(repo), limited, [lambda task: times.update(again=datetime.now(UTC)), B], once=True)
    assert times["again"] >= times["reset"]
    assert [retry.reason for retry in run.of(events.Retry)] == ["usage-limit"]


@pytest.mark.parametrize("kind", ["usage-limit", "transient"])
def test_a_wait_of_over_six_hours_stops_the_run_and_says_when_to_come_back(repo, kind):
    reset = datetime.now(UTC) + timedelta(hours=6, minutes=10)
    run = drive(tiny(repo), failing(kind, resets_at=reset))
    assert (run.reason, run.of(events.Retry)) == ("error", [])
    assert f"after {reset.astimezone():%Y-%m-%d %H:%M}" in run.message


def test_a_turn_that_takes_too_long_is_ended_and_charged(repo):
    tip = tiny(repo).head
    reports = [Spent(spending("3").usage), Said("Early."), ToolStarted("1", "Read"), Said("Still "), Said("looking.")]
    slow = [B, lambda task: [*map(task.report, reports)], lambda task: anyio.sleep_forever()]
    run = drive(repo, slow, limits=Limits(turn_timeout=0.05))
    assert (run.reason, run.outcome.cost, repo.head, repo.exists("b.txt")) == ("error", 3, tip, True)
    assert option_names.TURN_TIMEOUT in run.message
    assert "last words:\n  Still looking." in run.message


def test_an_invalid_file_is_mended_in_the_same_conversation(repo):
    first, mend = [{".gtd/PLAN.md": BAD_PLAN}, spending("1")], [{".gtd/PLAN.md": PLAN}, spending("0.5")]
    run = drive(tiny(repo), first, mend, once=True)
    assert run.tasks[1].session == (run.tasks[0].session.id, True)
    assert "empty heading" in run.tasks[1].prompt
    assert run.tasks[1].cold_prompt == f"Do the work.\n\n{run.tasks[1].prompt}"
    assert [start.mend for start in run.of(events.AgentStart)] == [0, 1]
    assert (repo.state, trailers(repo)) == ("check", ["Gtd-Cost: 1.5 m"])


def test_there_are_three_mends_and_a_person_can_finish_the_job(repo):
    tip = tiny(repo).head
    run = drive(repo, *[{".gtd/PLAN.md": BAD_PLAN}] * 4)
    assert (run.reason, repo.head) == ("error", tip)
    assert "empty heading" in run.message
    repo.write({".gtd/PLAN.md": PLAN})
    assert drive(repo).reason == "gate"


def test_a_failed_mend_does_not_land_on_the_next_run(repo):
    drive(tiny(repo), {".gtd/PLAN.md": BAD_PLAN}, [{".gtd/PLAN.md": PLAN}, failing("crashed")])
    assert drive(repo, {}, once=True).tasks[0].prompt.startswith("Do the work.")


def test_a_rejecting_hook_is_mended_with_the_start_and_end_of_its_output(repo):
    tiny(repo).install_hook("pre-commit", "grep -q good b.txt || { echo FIRST; seq 100000; echo LAST >&2; exit 1; }")
    run = drive(repo, B, {"b.txt": "good\n"}, once=True)
    prompt = run.tasks[1].prompt
    assert "FIRST" in prompt
    assert "LAST" in prompt
    assert len(prompt) < 20_000
    assert repo.state == "check"


def test_a_secret_stops_for_a_person_and_the_turn_is_not_paid_for_twice(repo):
    run = drive(tiny(repo), [{".env": "KEY=1\n", **B}, spending("2")])
    assert run.reason == "refused"
    assert ".env" in run.message
    repo.write({".env": None})
    drive(repo, once=True)
    assert (repo.state, trailers(repo)) == ("check", ["Gtd-Cost: 2 m"])


def test_a_finished_turn_whose_edits_were_undone_is_no_approval(repo):
    drive(tiny(repo, at="judge"), {".env": "KEY=1\n"})
    repo.write({".env": None})
    assert drive(repo, failing("error")).outcome.state == "judge"


def test_an_ignore_rule_stops_for_a_person(repo):
    run = drive(tiny(repo), {".gitignore": "PLAN.md\n", **B})
    assert run.reason == "refused"
    assert "PLAN.md" in run.message


def test_an_unfinished_merge_stops_for_a_person(repo):
    run = drive(tiny(repo), [B, lambda task: {".git/MERGE_HEAD": f"{repo.head}\n"}])
    assert run.reason == "refused"
    assert "merge" in run.message


@pytest.mark.parametrize("formatter", ["exit 3", 'printf "## Open Questions\\n\\n###\\n" >"$1"'])
def test_a_formatters_failure_is_not_put_to_the_agent(repo, home, formatter):
    write_executable(home / "bin" / "tidy", formatter)
    run = drive(tiny(repo, "modes: {qa: {format: tidy .gtd/PLAN.md}}"), {".gtd/PLAN.md": PLAN})
    assert (run.reason, repo.read(".gtd/PLAN.md")) == ("error", PLAN)
    assert "formatter is at fault" in run.message


def test_a_missing_validator_is_not_put_to_the_agent(repo):
    run = drive(tiny(repo, "modes: {qa: {validate: no-such-linter}}"), {".gtd/PLAN.md": PLAN})
    assert run.reason == "error"
    assert "no-such-linter" in run.message


def test_what_failed_turns_spent_joins_the_next_landing_across_runs(repo):
    drive(tiny(repo), failing("error", "1.25"))
    assert drive(repo, failing("error", "1")).outcome.cost == Decimal("2.25")
    run = drive(repo, [B, spending("0.5")])
    assert trailers(repo, "HEAD^") == ["Gtd-Cost: 2.75 m"]
    assert (trailers(repo), run.outcome.cost, run.outcome.turns) == ([""], Decimal("2.75"), 1)


def test_what_an_abandoned_process_spent_is_not_charged_to_the_next(repo):
    drive(tiny(repo), failing("error", "5"))
    repo.apply(repo.engine.abandon())
    assert drive(repo, [B, spending("1")]).outcome.cost == 1


def test_spending_is_not_doubled_when_the_driver_died_right_after_the_landing(repo):
    drive(tiny(repo), [B, failing("error", "5")])
    repo.land(usage=spending("5").usage)
    assert drive(repo).outcome.cost == 5


def test_tokens_without_dollars_leave_the_cost_unknown(repo):
    usage = gtd.Usage(tokens=gtd.Tokens(100, 10), model="m")
    run = drive(tiny(repo), [{".gtd/PLAN.md": BAD_PLAN}, Result(usage)], [{".gtd/PLAN.md": PLAN}, Result(usage)])
    assert (trailers(repo, "HEAD^"), run.outcome.cost) == (["Gtd-Tokens: 200 20 m"], None)


def test_a_restart_does_not_refill_the_cost_limit(repo):
    drive(tiny(repo), [B, spending("2")])
    repo.write({"a.txt": "more\n"})
    for _ in range(2):
        run = drive(repo, limits=Limits(cost=2))
        assert (run.reason, run.outcome.state) == ("limit", "work")
    assert drive(repo, {"b.txt": "2\n"}, limits=Limits(cost=2.5)).tasks[0].budget == Decimal("0.5")


def test_failed_turns_and_retries_count_against_the_cost_limit(repo):
    run = drive(tiny(repo), failing("transient", "1"), failing("transient", "1"), limits=Limits(cost=2))
    assert run.reason == "limit"
    assert drive(repo, limits=Limits(cost=2)).reason == "limit"


def test_an_agent_that_stopped_at_the_budget_has_reached_the_limit(repo):
    assert drive(tiny(repo), failing("budget", "3"), limits=Limits(cost=2)).reason == "limit"


def test_a_restart_does_not_refill_the_turn_limit(repo):
    assert drive(tiny(repo), B, limits=Limits(turns=1)).reason == "gate"
    repo.write({"a.txt": "more\n"})
    run = drive(repo, limits=Limits(turns=1))
    assert run.reason == "limit"
    assert option_names.MAX_TURNS in run.message
