"""Taking turns back loses nothing and refunds nothing."""

from decimal import Decimal

import pytest

import gtd
from tests.safety.scenes import MESSAGE, branch, failure, follow, leave_note, pending, refused, seen
from tests.support.repo import Repo
from tests.support.small import play

DEAR = gtd.Usage(Decimal("1.5"), gtd.Tokens(10, 2), "big model")


def undo(repo, commit=None):
    return repo.apply(repo.engine.undo(commit))


def test_undo_takes_back_the_last_agent_turn_and_the_scripts_after_it(at):
    repo = at("writing")
    tip = repo.head
    undoing = undo(repo)
    assert [turn.source for turn in undoing.dropped] == ["work.building", "work.checking"]
    assert (repo.state, pending(repo), repo.read("a.txt"), repo.exists("b.txt")) == ("work.building", [], "a\n", False)
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert repo.git("show", f"{tip}:b.txt") == "b"
    (retained,) = repo.engine.logs()
    assert (retained.ending, [logged.turn for logged in retained.turns]) == ("undone", list(undoing.dropped))


def test_what_was_spent_stays_spent_through_further_undos_and_in_a_clone(at):
    repo = at("work.building")
    first = repo.land({"b.txt": "one\n"}, DEAR) and repo.head
    play(repo, "gate")
    undo(repo)
    play(repo, "gate")
    undo(repo, first)
    repo.land({"b.txt": "two\n"}, gtd.Usage(tokens=gtd.Tokens(1, 1)))
    undo(repo)
    repo.git("clone", "-q", "--no-local", ".", "../clone")
    for place in (repo, Repo(repo.path.parent / "clone", repo.env)):
        position, log = place.engine.status().position, place.engine.log()
        assert position.usage == log.usage == (DEAR, gtd.Usage(None, gtd.Tokens(1, 1), "unspecified"))
        assert (position.agent_turns, log.agent_turns, len(position.turns)) == (4, 4, 1)
    play(repo, "squashing")
    repo.land(MESSAGE)
    assert "big model: 1.5" in repo.git("log", "-1", "--format=%B")


def test_undo_says_how_to_get_back_a_file_that_went_with_the_turn(at):
    repo = at("work.building")
    repo.land({"b.txt": "b\n", "draft.txt": "mine\n"})
    said = repo.bash(repo.engine.undo().scripts.combined).stdout
    assert "  draft.txt\n" in said
    assert not repo.exists("draft.txt")
    follow(repo, next(line for line in said.split("\n") if "PATH" in line).replace("PATH", "draft.txt"))
    assert repo.read("draft.txt") == "mine\n"


@pytest.mark.parametrize("state", ["writing", "gate"])
def test_the_advice_sets_aside_the_edits_and_nothing_else(at, state):
    repo = at(state)
    repo.write({"b.txt": "edited\n", "mine.txt": "mine\n"})
    follow(repo, refused(repo.engine.undo, "cannot-undo"))
    assert repo.git("stash", "show", "--include-untracked", "--name-only").split() == ["b.txt", "mine.txt"]
    undo(repo)


def test_each_undo_starts_a_conversation_which_then_goes_on(at):
    repo = at("work.checking")
    repo.land({".gtd/RED.md": "red\n"})
    sessions = [repo.engine.next().session]
    for _ in range(2):
        repo.land({".gtd/RED.md": None})
        undo(repo)
        sessions.append(repo.engine.next().session)
    assert [session.resume for session in sessions] == [True, False, False]
    assert len({session.id for session in sessions}) == 3
    repo.land({".gtd/RED.md": None})
    repo.land({".gtd/RED.md": "red\n"})
    assert repo.engine.next().session == (sessions[-1].id, True)


def test_the_notes_of_dropped_turns_are_new_again_and_in_order(at):
    repo = at("work.building")
    leave_note(repo, "Use tabs.")
    repo.write({"b.txt": "b\n"})
    repo.apply(repo.engine.land(heard=repo.engine.next().position.notes))
    leave_note(repo, "And be brief.")
    undo(repo)
    assert repo.engine.next().content.endswith("- New: Use tabs.\n- New: And be brief.\n")


def test_undo_in_the_window_leaves_it_and_undoing_a_verdict_opens_it(at):
    repo = at("deciding")
    undo(repo, repo.head)
    assert (repo.state, branch(repo), pending(repo), repo.subjects()[0]) == ("gate", "", [], "configure")
    undo(repo)
    assert (repo.state, branch(repo), repo.git("status", "--porcelain")) == ("writing", "trunk", "")


@pytest.mark.parametrize("state", ["writing", "gate"])
@pytest.mark.parametrize("files", [{"b.txt": "mine\n"}, {"new.txt": "mine\n"}, {".gtd/TODO.md": "Add b.\nAnd c.\n"}])
def test_undo_refuses_over_pending_edits(at, state, files):
    repo = at(state)
    repo.write(files)
    assert refused(repo.engine.undo, "cannot-undo").paths == tuple(files)


@pytest.mark.parametrize("state", ["work.checking", "gate"])
@pytest.mark.parametrize(
    ("files", "left"),
    [
        ({"my.db": "rows\n"}, ["A .gitignore"]),
        ({"deps/a/b.js": "x\n"}, ["A .gitignore"]),
        ({"a.pyc": "x"}, []),
        ({}, []),
    ],
)
def test_undo_keeps_the_ignore_rules_that_hide_a_file(at, state, files, left):
    repo = at("work.building")
    turn = repo.land({".gitignore": "*.db\ndeps/\n*.pyc\n", "b.txt": "b\n", **files}) and repo.head
    play(repo, state)
    undo(repo, turn)
    assert (pending(repo), all(map(repo.exists, files))) == (left, True)


def test_undo_overwrites_no_ignored_file(at):
    repo = at("work.building")
    repo.land({"a.txt": None})
    repo.write({".git/info/exclude": "a.txt\n", "a.txt": "mine\n"})
    before = seen(repo)
    assert failure(repo, repo.engine.undo().scripts.combined) == "git"
    assert seen(repo) == before


def test_undo_refuses_across_an_ordinary_commit_but_not_above_one(at):
    repo = at("writing")
    repo.commit("fix a typo", {"typo.txt": "fixed\n"})
    assert "fix a typo" in refused(repo.engine.undo, "cannot-undo").message
    repo.apply(repo.engine.resume())
    refused(repo.engine.undo, "cannot-undo")
    play(repo, "gate")
    undo(repo)
    assert (repo.state, repo.read("typo.txt"), len(repo.engine.log().turns)) == ("writing", "fixed\n", 3)


def test_undo_needs_a_turn_that_is_not_the_first(at):
    repo = at("idle")
    refused(repo.engine.undo, "cannot-undo")
    play(repo, "work.building")
    refused(repo.engine.undo, "cannot-undo")
    assert "abandon" in refused(lambda: repo.engine.undo("HEAD"), "cannot-undo").hint
    for commit in ("HEAD~", "nonsense", "--all", ""):
        with pytest.raises(gtd.UsageError, match="no turn of the process"):
            repo.engine.undo(commit)


def test_undo_in_a_sparse_checkout_neither_hides_what_was_built_nor_shows_the_rest(at):
    repo = at("idle")
    repo.commit("more", {"hidden/out.txt": "out\n"})
    repo.git("sparse-checkout", "set", "--sparse-index", "src")
    play(repo, "work.building")
    repo.land({"built/new.txt": "new\n"})
    play(repo, "gate")
    undo(repo)
    assert (repo.exists("built/new.txt"), repo.exists("hidden"), pending(repo)) == (True, False, [])
