import pytest

import gtd
from tests.support.small import SMALL, play


def test_an_entry_commits_what_is_pending_and_fixes_the_review_base(repo):
    start = repo.head
    base = repo.commit("a colleague's work", {"b.txt": "b\n"})
    repo.write({"note.txt": "pending\n"})
    repo.apply(repo.engine.enter("audit", {"base": "HEAD~"}))
    assert repo.git("log", "-1", "--format=%B") == f"gtd(human): audit\n\nGtd-Review-Base: {start}\nGtd-Var: base=HEAD~"
    assert "note.txt" in repo.files()
    repo.land()
    play(repo, "gate")
    assert repo.head == start
    play(repo, "squashing")
    repo.land({"MESSAGE.md": "chore: review"})
    assert repo.git("rev-parse", "HEAD~") == base


@pytest.mark.parametrize(
    ("base", "cause"),
    [("", "blank"), ("nowhere", "no commit"), ("--all", "no commit"), ("HEAD", "is HEAD"), ("side", "not an ancestor")],
)
def test_an_entry_needs_an_earlier_commit_to_review_from(repo, base, cause):
    repo.git("branch", "side", repo.git("commit-tree", "-m", "apart", "HEAD^{tree}"))
    with pytest.raises(gtd.Refusal, match=cause):
        repo.engine.enter("audit", {"base": base})


@pytest.mark.parametrize(
    ("state", "variables", "cause"),
    [
        ("done", {}, r"(?s)not an enterable state.*work\.building"),
        ("nowhere", {}, "not an enterable state"),
        ("probe", {"other": "x"}, 'no var "other"'),
        ("probe", {"base": "x\nGtd-Cost: 1"}, "one line"),
    ],
)
def test_an_entry_takes_only_declared_names(repo, state, variables, cause):
    with pytest.raises(gtd.UsageError, match=cause):
        repo.engine.enter(state, variables)


def test_an_entry_waits_for_the_process_under_way(repo):
    play(repo, "work.building")
    with pytest.raises(gtd.Refusal, match="already under way"):
        repo.engine.enter("probe")


def test_abandon_keeps_the_work_and_restore_brings_the_turns_back(repo):
    base = repo.head
    tip = play(repo, "gate")
    abandoned = repo.apply(repo.engine.abandon())
    assert (abandoned.source, abandoned.head, repo.head) == ("gate", base, base)
    assert repo.git("status", "--porcelain", "-b") == "## trunk\n M a.txt\n?? .gtd/\n?? b.txt"
    with pytest.raises(gtd.Refusal, match="git stash"):
        repo.engine.restore()
    repo.git("stash", "--include-untracked")
    assert repo.apply(repo.engine.restore()).state == "gate"
    assert (repo.head, repo.git("status", "--porcelain")) == (tip, "")
    with pytest.raises(gtd.Refusal, match="no retained history"):
        repo.engine.restore()


def test_abandon_with_no_process_does_nothing(repo):
    head = repo.head
    assert repo.apply(repo.engine.abandon()).source is None
    assert repo.head == head


@pytest.mark.parametrize("with_reflog", [True, False])
def test_restore_undoes_a_squash(repo, with_reflog):
    tip = play(repo, "squashing")
    repo.land({"MESSAGE.md": "feat: b"})
    if not with_reflog:
        repo.git("reflog", "expire", "--expire=all", "refs/worktree/gtd/history")
    assert repo.apply(repo.engine.restore()).state == "squashing"
    assert (repo.head, repo.git("status", "--porcelain")) == (tip, "")


def test_a_state_that_the_workflow_lost_can_still_be_abandoned(repo):
    base = repo.head
    play(repo, "work.building")
    repo.write({".gtdrc": SMALL.replace("building", "making")})
    with pytest.raises(gtd.Refusal, match="gtd abandon"):
        repo.engine.next()
    assert repo.engine.stranded()[0] == "work.building"
    repo.apply(repo.engine.abandon())
    assert (repo.head, repo.state) == (base, "idle")


def test_a_process_whose_actor_the_workflow_lost_is_reported(repo):
    play(repo, "work.checking")
    assert repo.engine.stranded() is None
    repo.write({".gtdrc": SMALL.replace("actor: agent", "actor: model")})
    assert '"agent"' in repo.engine.stranded()[1]


def test_resume_takes_ordinary_commits_into_the_squash(repo):
    base = repo.head
    play(repo, "work.building")
    before = repo.engine.next()
    repo.commit("fix a typo", {"c.txt": "c\n"})
    stall = repo.engine.next()
    assert stall.kind == "stalled"
    assert "gtd resume" in stall.content
    assert "gtd abandon" in stall.content
    repo.apply(repo.engine.resume())
    after = repo.engine.next()
    assert (after.kind, after.session, after.position.turns) == ("prompt", before.session, before.position.turns)
    play(repo, "squashing")
    repo.land({"MESSAGE.md": "feat: b"})
    assert repo.git("rev-parse", "HEAD~") == base
    assert "c.txt" in repo.files()


def test_abandoning_an_interrupted_process_keeps_every_commit(repo):
    play(repo, "work.checking")
    ordinary = repo.commit("fix a typo", {"c.txt": "c\n"})
    repo.apply(repo.engine.abandon())
    assert (repo.git("rev-parse", "HEAD~"), repo.subjects()[0]) == (ordinary, "gtd(human): work.checking → idle")
    assert repo.files() == [".gtdrc", "a.txt", "b.txt", "c.txt"]
    assert (repo.engine.next().kind, repo.state) == ("message", "idle")


def test_abandon_offers_back_only_a_sketch_that_was_reverted(repo):
    repo.land({"a.txt": "sketched\n"})
    repo.land({"a.txt": "sketched, and finished\n"})
    assert "git --literal-pathspecs restore" not in repo.engine.abandon().scripts.required
    repo.land({".gtd/RED.md": "", "a.txt": "a\n"})
    repo.write({"a.txt": "newer\n"})
    said = repo.bash(repo.engine.abandon().scripts.required).stdout
    assert "would overwrite:\n  a.txt\n" in said
    repo.bash(said.splitlines()[-1])
    assert repo.read("a.txt") == "sketched\n"


@pytest.mark.parametrize("base", ["main", "main...HEAD", "main...", "main..HEAD"])
def test_a_review_starts_where_the_branches_parted(repo, base):
    parted = repo.head
    repo.git("branch", "main", repo.git("commit-tree", "-m", "moved on", "-p", "HEAD", "HEAD^{tree}"))
    repo.commit("mine", {"b.txt": "b\n"})
    repo.apply(repo.engine.enter("audit", {"base": base}))
    assert repo.engine.status().position.start == parted


def test_only_its_own_actor_begins_a_conversation(repo):
    play(repo, "writing")
    repo.commit("gtd(check): writing")
    assert repo.engine.next().session.resume is False
    repo.commit("gtd(agent): writing", {".gtd/draft.md": "begun\n"})
    assert repo.engine.next().session.resume is True
