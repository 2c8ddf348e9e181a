from functools import partial

import anyio
import pytest

import gtd
import gtd_drivers
from gtd_drivers import events
from gtd_drivers.loop import sketch
from tests.drivers.driving import TINY, Scripted, drive, tiny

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


@pytest.mark.parametrize("entry", [None, "quick.building"])
def test_words_beside_edits_are_refused_and_nothing_is_touched(repo, entry):
    repo.write({"a.txt": "edited\n", "thesis.tex": "Mine.\n"})
    with pytest.raises(gtd.Refusal, match=r"(?s)a\.txt.*thesis\.tex.*with_edits=True.*git stash -u"):
        drive(repo, sketch="Do it.", entry=entry)
    assert (repo.subjects(), repo.git("status", "--porcelain")) == (["initial"], " M a.txt\n?? thesis.tex")


def test_config_ignore_rules_and_the_todo_file_are_no_such_edits(repo):
    tiny(repo, at="idle").write({".gtdrc.json": "{}", ".gitignore": "x\n", "sub/.gitignore": "y\n", TODO: "More.\n"})
    assert drive(repo, sketch="Do it.", once=True).outcome.state == "work"


@pytest.mark.parametrize("rule", [".gtd", "TODO.md"])
@pytest.mark.parametrize("entry", [None, "quick.building"])
def test_a_sketch_that_git_would_ignore_is_refused_with_the_cause(repo, rule, entry):
    repo.commit("ignore", {".gitignore": f"{rule}\n"})
    with pytest.raises(gtd.Refusal, match="ignore"):
        drive(repo, sketch="Do it.", entry=entry)
    assert (repo.subjects()[0], repo.exists(TODO)) == ("ignore", False)


def test_a_sketch_that_a_committed_todo_file_ends_with_still_starts(repo):
    tiny(repo, at="idle").commit("an idea", {TODO: "Do it.\n"})
    assert drive(repo, sketch="Do it.", once=True).outcome.state == "work"


def test_vars_hold_for_a_process_that_starts_from_a_sketch_or_from_edits(repo):
    tiny(repo, at="idle").write({"c.txt": "c\n"})
    assert drive(repo, {"b.txt": "b\n"}, variables={"greeting": "Hi."}).message.startswith("Hi.")
    assert drive(repo).message.startswith("Hi.")


def test_a_run_says_which_tests_it_uses_and_what_it_passes_over(repo):
    repo.commit("more", {"sub/.gtdrc": "vars: {testCommand: make}"})
    heard = []
    options = {"agent": Scripted(repo), "env": repo.env, "on_event": heard.append}
    anyio.run(partial(gtd_drivers.run, repo.path / "sub", **options))
    assert heard[0].test_command == "npm test"
    assert ["sub/.gtdrc is not read" in heard[1].message, "`npm test` is a guess" in heard[2].message] == [True, True]
    run = drive(repo, sketch="Do it.", variables={"testCommand": "true"}, once=True)
    assert (run.events[0].test_command, run.of(events.Notice)) == ("true", [])
