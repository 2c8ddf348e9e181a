import pytest

import gtd
from gtd_drivers import events
from gtd_drivers.loop import sketch
from tests.drivers.driving import TINY, drive, tiny

TODO = ".gtd/TODO.md"


@pytest.mark.parametrize(
    ("content", "cause"),
    [("é".encode("utf-16"), "not UTF-8"), (b"x" * (sketch.MAX_BYTES + 1), "4 MiB")],
    ids=["utf-16", "huge"],
)
def test_a_sketch_file_that_cannot_be_used_names_the_cause(tmp_path, content, cause):
    (tmp_path / "sketch.md").write_bytes(content)
    with pytest.raises(gtd.UsageError, match=cause):
        sketch.read(tmp_path / "sketch.md")


def test_the_sketch_is_added_to_notes_that_are_there(repo):
    tiny(repo, at="idle").write({TODO: "An idea.", "a.txt": "edited\n"})
    run = drive(repo, sketch="$(Another) one.", once=True, with_edits=True)
    assert repo.read(TODO) == "An idea.\n$(Another) one.\n"
    (landed,) = run.of(events.Landed)
    assert (landed.sketch, landed.changes) == (True, (("A", TODO), ("M", "a.txt")))


def test_giving_the_sketch_again_after_a_refusal_does_not_double_it(repo):
    tiny(repo, at="idle").write({".env": "KEY=1\n"})
    assert [drive(repo, sketch="Do it.", with_edits=True).reason for _ in range(2)] == ["refused", "refused"]
    assert repo.read(TODO) == "Do it.\n"


@pytest.mark.parametrize("start", [{"sketch": "More."}, {"entry": "judge"}])
def test_a_start_is_refused_while_a_process_is_under_way(repo, start):
    tip = tiny(repo).head
    with pytest.raises(gtd.Refusal, match="already under way"):
        drive(repo, **start)
    assert (repo.head, repo.git("status", "--porcelain")) == (tip, "")


def test_a_sketch_is_refused_while_a_process_is_interrupted(repo):
    tiny(repo).commit("by hand")
    with pytest.raises(gtd.Refusal, match="already under way"):
        drive(repo, sketch="More.")


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        ({"sketch": " \n"}, "empty"),
        ({"sketch": "x", "entry": "nowhere"}, "nowhere"),
        ({"sketch": "x", "entry": "fix-precheck", "variables": {"colour": "red"}}, "colour"),
        ({"sketch": "x", "variables": {"colour": "red"}}, "colour"),
        ({"variables": {"reviewBase": "x"}}, "nothing to go on"),
        ({"entry": "quick.building"}, "nothing to go on"),
        ({"sketch": "x", "agent": None}, "no coding agent"),
    ],
)
def test_a_bad_start_touches_nothing(repo, start, cause):
    with pytest.raises(gtd.GtdError, match=cause):
        drive(repo, **start)
    assert (repo.subjects(), repo.git("status", "--porcelain")) == (["initial"], "")


def test_a_sketch_is_not_written_outside_the_repository(repo, home):
    (repo.path / ".gtd").symlink_to(home / "bin")
    with pytest.raises(gtd.GtdError, match="the repository"):
        drive(repo, sketch="Do it.")
    assert not list((home / "bin").iterdir())


def test_an_entry_takes_the_sketch_and_the_vars(repo):
    run = drive(tiny(repo, at="idle"), sketch="Do it.", entry="gate", variables={"greeting": "Hi."})
    assert (run.message[:3], TODO in repo.files()) == ("Hi.", True)


def test_leftover_edits_start_nothing_new_after_the_squash(repo):
    repo.env["GTD_TESTCOMMAND"] = "true"
    repo.apply(repo.engine.enter("build.squashing"))
    run = drive(repo, {".gtd/COMMIT_MSG.md": "feat: it\n", "notes.txt": "later\n"})
    assert (run.reason, repo.subjects()[0]) == ("complete", "feat: it")
    assert repo.git("status", "--porcelain") == "?? notes.txt"
    assert "still pending" in run.message


def test_a_green_probe_leaves_no_commit(repo):
    repo.env["GTD_TESTCOMMAND"] = "true"
    assert (drive(repo, entry="fix-precheck").reason, repo.subjects()) == ("complete", ["initial"])


def test_a_workflow_that_names_no_todo_file_gets_the_usual_one(repo):
    repo.commit("configure", {".gtdrc": TINY.replace("          file: .gtd/TODO.md\n", "")})
    drive(repo, sketch="Do it.", once=True)
    assert repo.read(".gtd/TODO.md") == "Do it.\n"
