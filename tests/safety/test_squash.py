"""The squash, and the ways back from it."""

import pytest

from gtd import RepositoryError
from tests.safety.scenes import HISTORY, MESSAGE, MINE, failure, follow, own_refs, pending, refused, seen, tree
from tests.support.small import SMALL, play


def let_everything_in(repo):
    repo.write({".gtdrc": SMALL.replace('"* MESSAGE.md": done', '"* **": done')})
    repo.git("commit", "-qa", "--amend", "--no-edit")


@pytest.mark.parametrize("stage", [False, True])
def test_edits_that_the_squash_does_not_take_stay_uncommitted(at, stage):
    repo = at("squashing")
    repo.write({**MINE, **MESSAGE, "b.txt": None, ".gtd/scratch.md": "spent\n"})
    if stage:
        repo.git("add", "-A")
    assert repo.land().settled
    assert repo.files() == [".gtdrc", "a.txt", "b.txt"]
    assert pending(repo) == ["M a.txt", "D b.txt", "A notes.txt"]
    assert {name: repo.read(name) for name in MINE} == MINE
    assert sorted(tree(repo)) == [".gtdrc", "a.txt", "notes.txt"]
    assert own_refs(repo) == {"history"}


def test_a_sketch_of_the_next_change_outlives_the_squash(at):
    repo = at("squashing")
    repo.land({**MESSAGE, ".gtd/TODO.md": "And then c.\n"})
    assert (pending(repo), repo.read(".gtd/TODO.md")) == (["A .gtd/TODO.md"], "And then c.\n")


def test_changes_that_the_winning_pattern_matches_enter_the_squash(at):
    repo = at("squashing")
    let_everything_in(repo)
    repo.git("rm", "-q", "--cached", "b.txt")
    assert not repo.land({**MESSAGE, "a.txt": None, "a.txt/in.txt": "in\n", ".gitignore": "b.txt\n"}).settled
    assert repo.files() == [".gitignore", ".gtdrc", "a.txt/in.txt"]
    assert (repo.git("status", "--porcelain"), repo.read("b.txt")) == ("", "b\n")


def test_files_that_the_base_has_are_never_consumed(at):
    repo = at("idle")
    repo.commit("keep", {".gtd/kept.md": "kept\n", "MESSAGE.md": "old\n"})
    play(repo, "squashing")
    repo.land({**MESSAGE, ".gtd/kept.md": "edited\n"})
    assert repo.files() == [".gtd/kept.md", ".gtdrc", "MESSAGE.md", "a.txt", "b.txt"]
    assert pending(repo) == ["M .gtd/kept.md"]


@pytest.mark.parametrize(
    ("hook", "body"), [("prepare-commit-msg", "exit 1"), ("commit-msg", "exit 1"), ("commit-msg", ': >"$1"')]
)
def test_a_squash_that_a_hook_rejects_leaves_everything_in_place(at, hook, body):
    repo = at("squashing")
    repo.write({**MINE, **MESSAGE})
    installed, before = repo.install_hook(hook, body), seen(repo)
    assert failure(repo, repo.engine.land().scripts.combined) == "hook"
    assert seen(repo) == before
    installed.unlink()
    assert repo.land().outcome == "squash"


def test_a_squash_that_the_signer_rejects_leaves_everything_in_place(at):
    repo = at("squashing")
    repo.write({**MINE, **MESSAGE})
    repo.git("config", "commit.gpgSign", "true")
    repo.git("config", "gpg.program", "false")
    before = seen(repo)
    assert failure(repo, repo.engine.land().scripts.combined) == "git"
    assert seen(repo) == before
    repo.git("config", "--add", "commit.gpgSign", "no")
    assert repo.land().outcome == "squash"


@pytest.mark.parametrize("text", ["", " \n\t\n", "\ufeff\r\n"])
def test_an_empty_message_is_refused(at, text):
    repo = at("squashing")
    repo.write({"MESSAGE.md": text})
    assert refused(repo.engine.land, "empty-message").paths == ("MESSAGE.md",)


@pytest.mark.parametrize(
    "message",
    [
        pytest.param("feat: long\n\n" + "A line, and it's long.\n" * 14_000 + "End.", id="300KB"),
        pytest.param("#12 a subject\n\n# and a body", id="hash"),
        pytest.param("fix: $(touch pwned) `touch pwned` '\"\\ \t\x1b[31m é <b>", id="shell"),
        pytest.param("gtd(agent): writing → gate", id="turn"),
    ],
)
def test_the_message_lands_as_it_was_written(at, message):
    repo = at("squashing")
    tip = repo.head
    repo.land({"MESSAGE.md": message})
    assert repo.git("log", "-1", "--format=%B") == f"{message}\n\nGtd-History: {tip}"
    assert (repo.state, pending(repo)) == ("idle", [])


@pytest.mark.parametrize("pushed", [False, True])
def test_a_squash_of_pushed_turns_says_that_the_next_push_must_be_forced(at, pushed):
    repo = at("squashing")
    repo.git("init", "-q", "--bare", "../remote")
    repo.git("remote", "add", "origin", "../remote")
    repo.git("push", "-q", "origin", f"{'HEAD~2' if pushed else 'HEAD~6'}:refs/heads/trunk")
    repo.write(MESSAGE)
    assert ("must be forced" in repo.bash(repo.engine.land().scripts.combined).stdout) == pushed


@pytest.mark.parametrize(
    "since",
    [
        'git commit -q --amend -m reworded -m "$(git log -1 --format=%b)"',
        "echo more >>a.txt && git commit -qa --amend --no-edit",
        "git commit -q --allow-empty -m later",
        "git checkout -q HEAD~2",
        "echo edit >>a.txt",
        "echo new >new.txt",
        f"git update-ref -d {HISTORY}",
    ],
)
def test_restore_refuses_where_it_would_drop_something(at, since):
    repo = at("squashing")
    repo.land(MESSAGE)
    assert repo.bash(since).returncode == 0
    refused(repo.engine.restore, "cannot-restore")


def test_a_refused_restore_says_how_to_reach_the_turns(at):
    repo = at("squashing")
    tip = repo.head
    repo.land(MESSAGE)
    repo.commit("later")
    follow(repo, refused(repo.engine.restore, "cannot-restore"))
    assert repo.git("rev-parse", "retained") == tip


def test_restore_does_not_overwrite_an_ignored_file(at):
    repo = at("squashing")
    repo.land(MESSAGE)
    script = repo.engine.restore().scripts.combined
    repo.write({".git/info/exclude": "TODO.md\n", ".gtd/TODO.md": "Mine, and ignored.\n"})
    before = seen(repo)
    assert ".gtd/TODO.md, which git ignores" in repo.bash(script).stderr
    assert seen(repo) == before


def test_restore_says_how_to_get_back_what_only_the_squash_held(at):
    repo = at("squashing")
    let_everything_in(repo)
    repo.land({**MINE, **MESSAGE, "b.txt": None, "b.txt/in.txt": "in\n"})
    follow(repo, repo.bash(repo.engine.restore().scripts.combined).stdout)
    assert repo.state == "squashing"
    assert pending(repo) == ["M a.txt", "D b.txt", "A b.txt/in.txt", "A notes.txt"]


@pytest.mark.parametrize("count", [1, 30])
def test_abandon_says_how_to_bring_back_a_sketch_that_was_unwound(at, count):
    repo = at("idle")
    sketch = {f"it's [{number}] $x.txt": "sketch\n" for number in range(count)}
    repo.land({**sketch, "a.txt": None})
    repo.land({**dict.fromkeys(sketch), "a.txt": "a\n"})
    follow(repo, repo.bash(repo.engine.abandon().scripts.combined).stdout)
    assert pending(repo) == ["D a.txt", *(f"A {name}" for name in sorted(sketch))]


def test_retained_turns_outlive_a_gc_in_another_worktree(at):
    repo = at("squashing")
    tips = [repo.head]
    repo.land(MESSAGE)
    repo.land({".gtd/TODO.md": "Another.\n"})
    tips.append(repo.head)
    repo.apply(repo.engine.abandon())
    repo.git("worktree", "add", "-q", "../other")
    repo.git("reflog", "expire", "--expire=now", "HEAD", "refs/heads/trunk")
    repo.git("gc", "-q", "--prune=now", cwd=repo.path.parent / "other")
    assert [repo.git("cat-file", "-t", tip) for tip in tips] == ["commit", "commit"]


def test_a_missing_message_is_a_refusal_that_status_foretells(at):
    repo = at("squashing")
    let_everything_in(repo)
    repo.write(MINE)
    assert repo.engine.status().refusal.paths == refused(repo.engine.land, "empty-message").paths == ("MESSAGE.md",)


def test_the_log_of_a_process_can_be_read_by_its_tip_or_its_squash(at):
    repo = at("squashing")
    engine, tip = repo.engine, repo.head
    under_way = engine.log()
    repo.land(MESSAGE)
    ended = engine.log(repo.head)
    assert (engine.log(tip), ended) == (under_way, engine.log())
    assert ended == under_way._replace(under_way=False, ending="squashed", squash=ended.squash)
    assert (ended.squash.turn.commit.id, ended.squash.changes) == (repo.head, (("M", "a.txt"), ("A", "b.txt")))
    with pytest.raises(RepositoryError):
        engine.log("--all")
