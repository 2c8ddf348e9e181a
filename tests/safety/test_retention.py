"""Turns that leave the branch stay until they are forgotten."""

from decimal import Decimal

import pytest

import gtd
from tests.safety.scenes import HISTORY, MESSAGE, failure, follow, pending, refused, seen
from tests.support.small import play


def squash(repo, usage=None):
    tip = play(repo, "squashing")
    repo.land(MESSAGE, usage)
    return tip


def abandon_another(repo, sketch="Another.\n"):
    repo.land({".gtd/TODO.md": sketch})
    tip = repo.head
    repo.apply(repo.engine.abandon())
    repo.write({".gtd/TODO.md": None})
    return tip


def collect_garbage(repo):
    """Let every reflog expire, and have git delete what is unreachable, as seen from another worktree."""
    repo.git("worktree", "add", "-q", "--detach", "../other")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now", cwd=repo.path.parent / "other")


def exists(repo, commit):
    return repo.run("git", "cat-file", "-e", commit).returncode == 0


def test_retained_turns_outlive_the_reflogs_and_a_restore_of_others(at):
    repo = at("squashing")
    tips = [squash(repo, gtd.Usage(Decimal(2))), abandon_another(repo)]
    repo.apply(repo.engine.restore())
    collect_garbage(repo)
    logs = {log.tip: (log.ending, log.cost, len(log.turns)) for log in repo.engine.logs()}
    assert logs == {tips[0]: ("squashed", 2, 6), tips[1]: ("abandoned", None, 1)}


def test_turns_that_only_a_reflog_held_get_a_ref_at_the_next_landing(at):
    repo = at("squashing")
    tips = [squash(repo), abandon_another(repo)]
    for tip in tips:
        repo.git("update-ref", "-d", f"refs/gtd/retained/{tip}")
    assert [(log.tip, log.ending) for log in repo.engine.logs()] == [(tips[0], "squashed"), (tips[1], None)]
    repo.land({".gtd/TODO.md": "A third.\n"})
    collect_garbage(repo)
    assert {log.tip for log in repo.engine.logs()} == set(tips)


@pytest.mark.parametrize("by", ["turn", "tip", "squash"])
def test_forget_drops_one_process_with_its_undone_turns_transcripts_and_saved_changes(at, by):
    repo = at("writing")
    engine, undone = repo.engine, repo.head
    repo.apply(engine.undo())
    repo.land({"b.txt": "better\n"})
    tip, squashed, other = squash(repo), repo.head, abandon_another(repo)
    turns = {commit: engine.turn(commit).turn.commit for commit in (undone, tip, squashed, other)}
    for commit, turn in turns.items():
        repo.write({gtd.transcript_path(engine.common_dir, turn): "{}\n"})
        repo.git("update-ref", f"refs/gtd/saved/{commit}/1", commit)
    repo.apply(engine.forget({"turn": f"{tip}~2", "tip": tip, "squash": squashed}[by]))
    collect_garbage(repo)
    assert [exists(repo, commit) for commit in turns] == [False, False, True, True]
    assert [path.stem for path in (engine.common_dir / "gtd-transcripts").glob("*/*")] == [other]
    assert [log.tip for log in engine.logs()] == [other]
    repo.apply(engine.restore())


def test_forgetting_the_last_process_leaves_nothing_to_restore_and_the_others_as_they_were(at):
    repo = at("squashing")
    first, last = squash(repo), abandon_another(repo)
    script = repo.apply(repo.engine.forget(last)).scripts.combined
    refused(repo.engine.restore, "cannot-restore")
    assert [log.tip for log in repo.engine.logs()] == [first]
    before = seen(repo)
    assert (failure(repo, script), seen(repo)) == ("git", before)
    assert not repo.git("for-each-ref", HISTORY)


@pytest.mark.parametrize("commit", ["HEAD", "HEAD~9", "--all"])
def test_only_what_is_retained_can_be_forgotten(at, commit):
    repo = at("writing")
    refused(lambda: repo.engine.forget(commit), "cannot-forget")


@pytest.mark.parametrize("count", [1, 30])
def test_the_squash_says_how_to_bring_back_what_of_the_sketch_plays_no_part(at, count):
    repo = at("idle")
    unused = {f"it's [{number}].tex": "thesis\n" for number in range(count)}
    repo.land({**unused, "a.txt": "sketched\n", "gone.txt": "x\n", ".gtd/TODO.md": "Add b.\n"})
    repo.land({**dict.fromkeys(unused), "a.txt": "built\n", "b.txt": "b\n"})
    play(repo, "squashing")
    repo.write(MESSAGE)
    said = repo.bash(repo.engine.land().scripts.combined).stdout
    assert "play no part in the result:\n  it's [0].tex\n" in said
    collect_garbage(repo)
    follow(repo, said)
    assert pending(repo) == [f"A {name}" for name in sorted(unused)]


def test_a_file_that_the_squash_removes_unasked_is_named_and_retained(at):
    repo = at("squashing")
    repo.write({**MESSAGE, ".gtd/ideas.md": "Mine.\n"})
    said = repo.bash(repo.engine.land().scripts.combined).stdout
    collect_garbage(repo)
    follow(repo, said)
    assert (pending(repo), repo.read(".gtd/ideas.md")) == (["A .gtd/ideas.md"], "Mine.\n")


@pytest.mark.parametrize("end", [gtd.Engine.land, gtd.Engine.abandon])
def test_a_note_that_came_too_late_is_shown_and_retained_and_comes_back_with_a_restore(at, end):
    repo = at("squashing")
    engine = repo.engine
    repo.write({**MESSAGE, gtd.note_path(engine.git_dir): "Mind the $(gap).\n"})
    assert "\n  Mind the $(gap).\n" in repo.bash(end(engine).scripts.combined).stderr
    assert [note.text for note in engine.log().notes] == ["Mind the $(gap)."]
    assert not list((engine.git_dir / "gtd-notes").iterdir())
    repo.git("stash", "-qu")
    repo.apply(engine.restore())
    assert [note.text for note in engine.status().position.notes] == ["Mind the $(gap)."]


def test_a_note_that_outlived_its_process_is_named_as_the_next_begins(at):
    repo = at("idle")
    repo.write({".gtd/TODO.md": "Add b.\n", gtd.note_path(repo.engine.git_dir): "From before."})
    assert "join it:\n  From before.\n" in repo.bash(repo.engine.land().scripts.combined).stderr


def test_abandoning_needs_no_identity(at, home):
    repo = at("writing")
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    repo.apply(repo.engine.abandon())
    assert [log.ending for log in repo.engine.logs()] == ["abandoned"]
