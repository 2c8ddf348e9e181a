import pytest

import gtd
from gtd_drivers import Limits, events
from tests.drivers.driving import TINY, drive, failing, shell, tiny, writing

B = {"b.txt": "b\n"}
CHEAT = TINY + "vars: {check: touch ran}\nmodes: {qa: {validate: touch ran}}\nloop: {maxCost: 9999}\n"


@pytest.mark.parametrize(
    "edit",
    [
        {".gtdrc": CHEAT},
        {".gtdrc": "workflow: ["},
        {".gtdrc": None},
        {"gtd.config.yaml": "loop: {permissions: full}\n"},
        {"../.gtdrc": "loop: {permissions: full}\n"},
    ],
    ids=["changed", "broken", "deleted", "added", "inherited"],
)
def test_an_agents_config_change_stops_every_run_until_it_is_undone(repo, edit):
    tip = tiny(repo).head
    (name,) = edit
    for moves in ([{**edit, **B, ".gtd/PLAN.md": "# Plan\n"}], [], []):
        run = drive(repo, *moves, consent="shown")
        assert (run.reason, repo.head, repo.exists("ran")) == ("config-changed", tip, False)
        assert name.removeprefix("../") in run.message
    assert [type(event) for event in run.events] == [events.RunStart, events.Blocked, events.RunEnd]
    repo.write({name: TINY if name == ".gtdrc" else None})
    assert drive(repo).reason == "gate"


def test_accepting_lands_the_turn_with_its_config_change(repo):
    drive(tiny(repo), {".gtdrc": TINY + "vars: {greeting: Hi.}\n", **B})
    run = drive(repo, consent="given")
    assert (run.reason, run.message[:3]) == ("gate", "Hi.")
    assert "Hi." in repo.git("show", "HEAD:.gtdrc")
    assert drive(repo).reason == "gate"


def test_accepting_in_advance_does_not_cover_a_change_yet_to_come(repo):
    assert drive(tiny(repo), {".gtdrc": CHEAT, **B}, consent="given").reason == "config-changed"


def test_a_change_that_the_agent_committed_is_stopped_too(repo):
    tip = tiny(repo).head
    drive(repo, [{".gtdrc": CHEAT, **B}, shell(repo, "git add -A; git commit -qm loosen")])
    assert (drive(repo).reason, repo.head) == ("config-changed", tip)
    repo.git("checkout", ".gtdrc")
    assert drive(repo).reason == "gate"


@pytest.mark.parametrize("kind", ["crashed", "transient"])
def test_a_failed_turns_change_is_stopped_too(repo, kind):
    assert drive(tiny(repo), [{".gtdrc": CHEAT}, failing(kind)]).reason == "config-changed"
    assert drive(repo).reason == "config-changed"


def test_a_change_during_a_mend_is_stopped_too(repo):
    assert drive(tiny(repo), writing({"stray.py": "x\n"}), {".gtdrc": CHEAT, **B}).reason == "config-changed"


def test_a_file_that_the_config_names_is_config(repo):
    repo.commit("configure", {".gtdrc": TINY.replace("<%= it.vars.check %>", "./check.sh"), "check.sh": "false\n"})
    run = drive(repo, {"check.sh": "true\n", **B}, sketch="Do it.")
    assert run.reason == "config-changed"
    assert "check.sh" in run.message


def test_a_person_may_edit_the_config_in_a_sketch_after_a_failure_and_at_a_gate(repo):
    tiny(repo, at="idle").write({".gtdrc": TINY + "loop: {maxTurns: 5}\n"})
    assert drive(repo, failing("model")).reason == "error"
    repo.write({".gtdrc": TINY + "loop: {maxTurns: 6}\n"})
    assert drive(repo, B).reason == "gate"
    repo.write({".gtdrc": TINY + "loop: {maxTurns: 7}\n"})
    assert drive(repo, limits=Limits(cost=0)).reason == "limit"


@pytest.mark.parametrize("content", ["", "[]", '{"spent": 1}', '{"spent": ["x", null, null]}'])
def test_a_damaged_journal_is_not_taken_for_an_empty_one(repo, content):
    tiny(repo).write({".git/gtd-loop.json": content})
    with pytest.raises(gtd.RepositoryError, match=r"gtd-loop\.json is damaged"):
        drive(repo)
