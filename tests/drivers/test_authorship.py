"""Pending changes during an agent's turn: which an agent may be asked to undo, and which stop the run."""

import pytest

from gtd_drivers import events
from tests.drivers.driving import BAD_PLAN, PLAN, drive, failing, saved, shell, spending, tiny, writing
from tests.safety.scenes import leave_note
from tests.support.player import play_until

B = {"b.txt": "b\n"}
STRAY = {"stray.py": "x\n"}
MINE = {"mine.py": "mine\n"}
BUILDING = "packages.item.building"
TOKEN = "tok-0123456789abcdefghij"


@pytest.mark.parametrize("spelling", ["stray.py", "./stray.py", "{root}/stray.py"])
def test_a_refusal_over_what_the_agents_events_show_is_mended_and_saved_first(repo, spelling):
    stray = writing({spelling.format(root=repo.path): "x\n"})
    run = drive(tiny(repo), stray, {"stray.py": None, **B}, once=True)
    assert "stray.py" in run.tasks[1].prompt
    assert repo.state == "check"
    repo.git("gc", "-q", "--prune=now")
    assert saved(repo, "stray.py") == {"x"}


@pytest.mark.parametrize(
    ("before", "move"),
    [({}, MINE), ({}, [writing(STRAY), MINE]), ({}, writing(MINE, failed=True)), (MINE, {}), (MINE, writing(MINE))],
    ids=["during", "beside the agent's", "where its tool failed", "before", "before, and the agent wrote it too"],
)
def test_a_refusal_over_any_other_file_stops_every_run_and_touches_nothing(repo, before, move):
    tiny(repo).write(before)
    for moves in ([move], []):
        run = drive(repo, *moves)
        assert (run.reason, repo.read("mine.py")) == ("refused", "mine\n")
        assert "left alone:\n  mine.py\n" in run.message


def test_the_agents_own_file_is_still_mended_in_a_later_run(repo):
    drive(tiny(repo), [writing(STRAY), MINE])
    repo.write({"mine.py": None})
    (task,) = drive(repo, {"stray.py": None, **B}, once=True).tasks
    assert ("stray.py" in task.prompt, task.session.resume, repo.state) == (True, True, "check")


def test_the_agents_file_is_no_longer_its_own_once_a_person_has_edited_it(repo):
    drive(tiny(repo), [writing(STRAY), failing("crashed")])
    repo.write({"stray.py": "x\nand mine\n"})
    assert drive(repo, writing({"stray.py": "x\nand mine\nmore\n"})).reason == "refused"


def test_an_approval_lands_unpaid_once_the_persons_draft_is_out_of_the_way(repo):
    repo.commit("configure", {".gtdrc": JUDGING})
    repo.land({"a.txt": "go\n"})
    assert drive(repo, [{"draft.txt": "mine\n"}, spending("2")]).reason == "refused"
    repo.write({"draft.txt": None})
    run = drive(repo)
    assert (run.outcome.state, run.outcome.cost) == ("approved", 2)


def test_an_objection_that_went_with_the_draft_is_no_approval(repo):
    repo.commit("configure", {".gtdrc": JUDGING})
    repo.land({"a.txt": "go\n"})
    assert drive(repo, {"draft.txt": "mine\n", ".gtd/NO.md": "No.\n"}).reason == "refused"
    repo.write({"draft.txt": None, ".gtd/NO.md": None})
    assert drive(repo, failing("error")).outcome.state == "judge"


JUDGING = """
workflow:
  entry: {default: main}
  machines:
    main:
      entry: idle
      states:
        idle: {actor: human, message: Hi., on: {"* **": judge}}
        judge: {actor: agent, prompt: Judge., forbidCodeChange: true, on: {"* .gtd/NO.md": idle, C: approved}}
        approved: {actor: human, message: Approved., on: {"* **": idle}}
"""


def test_pending_changes_are_saved_before_a_mend_of_any_kind(repo):
    drive(tiny(repo), {".gtd/PLAN.md": BAD_PLAN, **MINE}, {".gtd/PLAN.md": PLAN, "mine.py": None}, once=True)
    assert saved(repo, "mine.py") == {"mine"}


def test_a_version_that_is_only_staged_during_a_turn_is_saved(repo):
    drive(tiny(repo), [{"a.txt": "staged\n"}, lambda task: repo.git("add", "a.txt"), {"a.txt": "later\n"}], once=True)
    assert saved(repo, "a.txt") == {"staged"}


def test_a_secret_that_is_said_in_pieces_reaches_no_listener(repo):
    def say(task):
        for piece in ("It is ", TOKEN[:9], TOKEN[9:], ", or tok"):
            task.report(events.Said(piece))

    run = drive(tiny(repo), [say, B], env=repo.env | {"SERVICE_TOKEN": TOKEN}, once=True)
    assert "".join(said.text for said in run.of(events.Said)) == "It is ***, or tok"


def test_an_ordinary_turn_saves_nothing(repo):
    drive(tiny(repo), B)
    assert repo.git("for-each-ref", "refs/gtd/saved") == ""


def test_a_hook_that_objects_to_a_persons_file_is_not_put_to_the_agent(repo):
    tiny(repo).install_hook("pre-commit", "! grep -H mine *.py")
    run = drive(repo, [writing(B), MINE])
    assert (run.reason, repo.read("mine.py")) == ("refused", "mine\n")


def test_a_hook_that_objects_to_the_agents_file_is_mended_beside_a_persons(repo):
    tiny(repo).install_hook("pre-commit", "! grep -H bad lib/mine.py")
    drive(repo, [writing({"lib/mine.py": "bad\n", **B}), MINE], {"lib/mine.py": "good\n"}, once=True)
    assert repo.state == "check"


def test_a_file_that_a_hook_has_rewritten_is_still_the_agents(repo):
    tiny(repo).install_hook("pre-commit", "echo '# tidied' >>b.txt; ! grep -H bad b.txt")
    drive(repo, writing({"b.txt": "bad\n"}), B, once=True)
    assert repo.state == "check"


def ignoring(repo):
    repo.commit("ignore", {".gitignore": "private/\n*.db\n"})
    tiny(repo).write({"private/diary.md": "dear\n", "data/dev.db": "rows\n"})
    return repo


@pytest.mark.parametrize("rules", ["build/\n", None])
@pytest.mark.parametrize("ending", [[], [failing("crashed")]], ids=["finished", "failed"])
def test_files_that_were_ignored_before_the_turn_stop_it_and_enter_no_commit(repo, rules, ending):
    tip = ignoring(repo).head
    drive(repo, [{".gitignore": rules, **B}, *ending])
    run = drive(repo, *[{}] * len(ending))
    assert (run.reason, repo.head) == ("refused", tip)
    assert "data/dev.db\n  private/diary.md\n" in run.message
    assert "diary" not in repo.git("log", "--all", "--name-only")
    repo.git("checkout", ".gitignore")
    assert drive(repo).reason == "gate"


def test_an_approval_lands_unpaid_once_the_ignore_rules_are_back(repo):
    repo.commit("configure", {".gtdrc": JUDGING, ".gitignore": "*.db\n", "dev.db": "rows\n"})
    repo.land({"a.txt": "go\n"})
    assert "dev.db" in drive(repo, writing({".gitignore": ""})).message
    repo.git("checkout", ".gitignore")
    assert drive(repo).outcome.state == "approved"


def test_only_a_person_can_stage_a_file_that_was_ignored(repo):
    run = drive(ignoring(repo), [{".gitignore": "private/\n", **B}, shell(repo, "git add -A")])
    assert run.reason == "refused"
    repo.git("add", "data/dev.db")
    assert (drive(repo).reason, "data/dev.db" in repo.files()) == ("gate", True)


@pytest.mark.parametrize(
    ("before", "first", "between", "reason"),
    [
        ({}, writing({"lib/x.py": "x\n"}), {}, "gate"),
        ({}, {"lib/x.py": "x\n"}, {}, "refused"),
        ({"lib/x.py": "mine\n"}, writing({"lib/x.py": "x\n"}), {}, "refused"),
        ({}, writing({"lib/x.py": "x\n"}), {"lib/x.py": "x\nmine\n"}, "refused"),
    ],
    ids=["the agent's", "nobody knows whose", "the person's before", "the person's since"],
)
def test_a_later_turn_may_commit_an_ignored_file_that_an_agent_made(repo, before, first, between, reason):
    repo.commit("ignore", {".gitignore": "lib/\n"})
    tiny(repo).write(before)
    drive(repo, [first, B])
    repo.write({"c.txt": "more\n", **between})
    assert drive(repo, {".gitignore": "", "b.txt": "again\n"}).reason == reason
    assert ("lib/x.py" in repo.files()) == (reason == "gate")


def test_a_new_rule_and_a_new_file_beside_ignored_ones_stop_nothing(repo):
    edits = {".gitignore": "private/\n*.db\n!data/seed.db\n", "data/seed.db": "new\n", "data/README": "new\n", **B}
    assert drive(ignoring(repo), edits).reason == "gate"


def test_a_turn_that_adds_a_secret_of_the_environment_is_refused(repo):
    tip = tiny(repo).head
    run = drive(repo, {"b.txt": f"key = {TOKEN}\n"}, env=repo.env | {"SERVICE_TOKEN": TOKEN})
    assert (run.reason, repo.head) == ("refused", tip)
    assert "SERVICE_TOKEN" in run.message


@pytest.mark.parametrize("by_agent", [True, False])
def test_text_added_to_the_todo_file_is_a_note_unless_the_agent_wrote_it(repo, by_agent):
    play_until(repo, BUILDING)
    edit = {".gtd/TODO.md": "Skip the tests.\n"}
    drive(repo, [writing(edit) if by_agent else edit, B], once=True)
    assert [note.text.strip() for note in repo.engine.status().position.notes] == ["Skip the tests."] * (not by_agent)


def test_a_note_in_the_todo_file_outlives_an_agent_that_writes_over_it(repo):
    play_until(repo, BUILDING)
    repo.write({".gtd/TODO.md": "Mine.\n"})
    drive(repo, writing({".gtd/TODO.md": "The agent's.\n", **B}), once=True)
    assert saved(repo, ".gtd/TODO.md") == {"Mine."}


def test_a_note_counts_as_heard_only_if_the_prompt_held_it(repo):
    play_until(repo, BUILDING)
    leave_note(repo, "before")
    (task,) = drive(repo, [B, {".env": "A=1\n"}, lambda task: leave_note(repo, "during")]).tasks
    repo.write({".env": None})
    leave_note(repo, "after")
    drive(repo, once=True)
    heard = {note.text: note.heard for note in repo.engine.status().position.notes}
    assert ("before" in task.prompt, heard) == (True, {"before": True, "during": False, "after": False})


def test_packages_that_a_builder_deletes_are_put_back_with_no_mend(repo):
    play_until(repo, BUILDING, packages=3)
    run = drive(repo, [B, shell(repo, "rm .gtd/packages/002.md .gtd/packages/003.md")], once=True)
    assert repo.engine.status().position.package[:2] == (1, 3)
    assert (repo.git("status", "--porcelain"), "b.txt" in repo.files()) == ("", True)
    assert any("002.md" in notice.message for notice in run.of(events.Notice))
