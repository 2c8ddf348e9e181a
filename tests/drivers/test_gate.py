from gtd_drivers import events
from tests.drivers.driving import drive, tiny
from tests.support import small
from tests.support.repo import Repo

B = {"b.txt": "b\n"}


def test_a_gate_that_the_run_arrives_at_is_shown_even_with_consent(repo):
    run = drive(tiny(repo), B, consent="given")
    assert (run.reason, repo.state) == ("gate", "gate")
    assert run.message == "Have a look.\n\nIf you run again and have changed nothing, the process ends."


def test_running_again_at_a_gate_that_was_shown_is_the_answer(repo):
    drive(tiny(repo), B, consent="shown")
    assert drive(repo, consent="shown").reason == "complete"


def test_a_gate_that_no_run_has_shown_is_shown_first(repo):
    tiny(repo, at="gate")
    assert [drive(repo, consent="shown").reason for _ in range(2)] == ["gate", "complete"]


def test_stopping_short_of_a_gate_is_not_showing_it(repo):
    assert drive(tiny(repo, at="check"), once=True, consent="shown").reason == "paused"
    assert drive(repo, consent="shown").reason == "gate"


def test_having_seen_the_gate_on_an_earlier_lap_does_not_count(repo):
    drive(tiny(repo, at="gate"), consent="shown")
    for files in ({"a.txt": "again\n"}, {"b.txt": "again\n"}, {}):
        repo.land(files)
    assert drive(repo, consent="shown").reason == "gate"


def test_an_unattended_run_neither_gives_consent_nor_earns_it(repo):
    tiny(repo, at="gate")
    reasons = [drive(repo, consent=consent).reason for consent in ("none", "none", "shown", "none", "given")]
    assert reasons == ["gate", "gate", "gate", "gate", "complete"]


def test_a_persons_edit_at_a_gate_needs_no_consent(repo):
    tiny(repo, at="gate").write({"a.txt": "more\n"})
    drive(repo, once=True)
    assert repo.subjects()[0] == "gtd(human): gate → work"


def test_a_persons_edit_that_a_hook_rejects_goes_back_to_them(repo):
    tiny(repo, at="gate").write({"a.txt": "more\n"})
    repo.install_hook("pre-commit", "echo no good; exit 1")
    run = drive(repo)
    assert (run.reason, repo.state) == ("refused", "gate")
    assert "no good" in run.message


def test_a_stall_is_tried_once_more_on_the_same_terms_as_a_gate(repo):
    assert drive(tiny(repo), {}).reason == "stalled"
    assert drive(repo).reason == "stalled"
    assert drive(repo, consent="shown").reason == "stalled"
    again = drive(repo, {}, consent="shown")
    assert (again.reason, again.tasks[0].session.resume) == ("stalled", True)
    assert drive(repo, B, consent="given").reason == "gate"


def test_no_consent_goes_past_ordinary_commits(repo):
    head = tiny(repo).commit("by hand", B)
    run = drive(repo, consent="given")
    assert (run.reason, repo.head) == ("stalled", head)
    assert "gtd resume" in run.message


def test_consent_never_signs_off_a_review(repo):
    repo.commit("configure", {".gtdrc": small.SMALL})
    tip = small.play(repo, "gate")
    assert drive(repo, consent="given").reason == "gate"
    assert repo.git("rev-parse", "trunk") == tip


def test_a_clone_that_rests_at_a_review_gets_its_window(repo, home):
    base = repo.commit("configure", {".gtdrc": small.SMALL})
    small.play(repo, "gate")
    repo.git("clone", "-q", "--branch", "trunk", ".", str(home / "clone"))
    clone = Repo(home / "clone", repo.env)
    run = drive(clone)
    assert (run.reason, clone.head, run.of(events.Landed)) == ("gate", base, [])
