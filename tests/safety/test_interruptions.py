"""Ordinary git in the middle of a process."""

import pytest

import gtd
from tests.safety.scenes import MESSAGE, follow, pending, refused
from tests.support.repo import Repo
from tests.support.small import play

CONFLICT = """
git switch -qc side HEAD~2 && echo side >a.txt && git commit -qam side && git switch -q trunk
"""


def commit_often(repo, count):
    assert repo.bash(f"for n in $(seq {count}); do git commit -q --allow-empty -m ordinary; done").returncode == 0


@pytest.mark.parametrize(
    ("command", "operation"),
    [
        ("git merge side", "merge"),
        ("git merge --no-commit -s ours side", "merge"),
        ("git rebase side", "rebase"),
        ("git rebase --apply side", "rebase"),
        ("git cherry-pick side", "cherry-pick"),
        ("git format-patch -1 --stdout side | git am", "am"),
        ("git bisect start", "bisect"),
    ],
)
def test_an_unfinished_operation_refuses_with_the_way_out(at, command, operation):
    repo = at("work.checking")
    repo.bash(CONFLICT + command)
    refused(lambda: repo.engine.enter("probe"), "unfinished-operation")
    refusal = refused(repo.engine.land, "unfinished-operation")
    assert operation in refusal.message
    follow(repo, refusal.hint.split("`")[1])
    assert repo.land().target == "writing"


def test_conflict_markers_are_never_committed(at):
    repo = at("work.checking")
    repo.bash(CONFLICT + "git merge --squash side")
    assert refused(repo.engine.land, "unfinished-operation").paths == ("a.txt",)


@pytest.mark.parametrize("subject", ["fix a typo", "gtd(docs): fix typo", "gtd(docs): typo"])
def test_an_ordinary_commit_interrupts_the_process(at, subject):
    repo = at("work.building")
    repo.commit(subject, {"typo.txt": "fixed\n"})
    beat = repo.engine.next()
    assert (beat.kind, beat.position.state) == ("stalled", "work.building")
    assert "gtd resume" in beat.content
    assert "gtd abandon" in beat.content
    assert repo.engine.status().refusal.code == "interrupted"
    refused(repo.engine.land, "interrupted")
    refused(lambda: repo.engine.enter("probe"), "interrupted")


def test_a_process_is_found_under_twenty_commits_and_no_more(at):
    repo = at("work.building")
    commit_often(repo, 20)
    repo.apply(repo.engine.resume())
    assert len(repo.engine.status().position.turns) == 1
    commit_often(repo, 21)
    assert repo.state == "idle"


def test_commits_after_a_squash_interrupt_nothing(at):
    repo = at("squashing")
    repo.land(MESSAGE)
    repo.commit("later")
    assert (repo.state, repo.engine.status().refusal) == ("idle", None)
    refused(repo.engine.resume, "cannot-resume")


def test_resuming_counts_for_no_retry_memory_or_stall(at):
    repo = at("work.building")
    before = repo.engine.next().session, repo.engine.status().retries_left
    for number in range(2):
        repo.commit("ordinary", {"typo.txt": f"{number}\n"})
        repo.apply(repo.engine.resume())
    assert (repo.engine.next().session, repo.engine.status().retries_left) == before
    assert repo.land().outcome == "attempt"
    assert repo.engine.next().kind == "stalled"


def test_resume_refuses_a_merge_and_gives_the_rebase(at):
    repo = at("work.checking")
    repo.git("switch", "-qc", "upstream", "HEAD~2")
    upstream = repo.commit("upstream", {"theirs.txt": "theirs\n"})
    repo.git("switch", "-q", "trunk")
    repo.git("merge", "-q", "--no-edit", "upstream")
    follow(repo, refused(repo.engine.resume, "cannot-resume"))
    play(repo, "squashing")
    repo.land(MESSAGE)
    assert repo.git("rev-parse", "HEAD~") == upstream


def test_a_rebase_keeps_a_process_as_it_is(at):
    repo = at("squashing")
    subjects = repo.subjects()[:6]
    repo.git("switch", "-qc", "upstream", "HEAD~6")
    repo.commit("upstream", {"theirs.txt": "theirs\n"})
    repo.git("rebase", "-q", "upstream", "trunk")
    assert (repo.state, repo.subjects()[:7]) == ("squashing", [*subjects, "upstream"])


def test_abandoning_an_interrupted_process_removes_only_its_plumbing(at):
    repo = at("deciding")
    ordinary = repo.commit("ordinary", {".gtd/mine.md": "mine\n"})
    repo.write({".gtd/TODO.md": "Edited since.\n", "a.txt": "edited since\n"})
    repo.apply(repo.engine.abandon())
    assert (repo.state, repo.git("rev-parse", "HEAD~")) == ("idle", ordinary)
    assert repo.files() == [".gtd/mine.md", ".gtdrc", "a.txt", "b.txt"]
    assert pending(repo) == ["A .gtd/TODO.md", "M a.txt"]


def test_a_shallow_clone_that_lacks_the_start_says_to_deepen_it(at):
    origin = at("writing")
    origin.git("clone", "-q", "--depth=2", origin.path.as_uri(), "../clone")
    clone = Repo(origin.path.parent / "clone", origin.env)
    engine = clone.engine
    with pytest.raises(gtd.RepositoryError, match="shallow") as caught:
        engine.next()
    follow(clone, caught.value.hint.split("`")[1])
    assert engine.next().position.state == "writing"


GATES = """
workflow:
  entry: {default: main}
  machines:
    main:
      entry: idle
      states:
        idle: {actor: human, message: Hi., on: {"* **": choosing}}
        asking: {actor: human, message: Answer., file: Q.md, mode: qa, answerGate: true, on: {"* **": idle}}
        choosing: {actor: human, message: Choose., file: Q.md, on: {"* **": asking, C: stuck}}
        stuck: {actor: human, message: Help., on: {"* **": choosing}}
"""


@pytest.mark.parametrize(
    ("gate", "answer"), [("asking", ["A Q.md"]), ("choosing", ["A Q.md"]), ("stuck", ["A Q.md", "M a.txt"])]
)
def test_committed_code_answers_only_a_gate_that_nothing_else_gets_past(repo, gate, answer):
    repo.commit("configure", {".gtdrc": GATES})
    repo.apply(repo.engine.enter(gate))
    repo.commit("ordinary", {"Q.md": "Red.\n", "a.txt": "a typo less\n"})
    repo.apply(repo.engine.resume())
    assert (pending(repo), repo.read("a.txt")) == (answer, "a typo less\n")
