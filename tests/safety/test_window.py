"""The review window, and what people do inside it."""

import pytest

from tests.safety.scenes import REVIEW_FILE, branch, failure, follow, own_refs, pending, refused, seen
from tests.support.repo import Repo
from tests.support.small import REVIEW, TICKED, play

SIGNED = {REVIEW_FILE: TICKED}


def test_the_window_detaches_head_and_leaves_the_branch_on_the_last_turn(at):
    repo = at("gate")
    assert (branch(repo), repo.subjects()[0]) == ("", "configure")
    assert repo.subjects("trunk")[0] == "gtd(agent): writing → gate"
    assert "?? .gtd" not in repo.git("status", "--porcelain")
    repo.land(SIGNED)
    assert (branch(repo), own_refs(repo), repo.git("status", "--porcelain")) == ("trunk", set(), "")


def test_a_clone_rests_at_the_gate_and_a_landing_opens_its_window(at):
    origin = at("gate")
    origin.git("clone", "-q", "--branch=trunk", ".", "../clone")
    clone = Repo(origin.path.parent / "clone", origin.env)
    assert (clone.state, branch(clone)) == ("gate", "trunk")
    assert clone.land().outcome == "nothing"
    assert (clone.head, clone.engine.next().kind) == (origin.head, "message")


def test_a_failed_landing_leaves_the_window_open(at):
    repo = at("gate")
    repo.write({"b.txt": "edited\n", "new.txt": "new\n"})
    repo.git("add", "new.txt")
    hook, before = repo.install_hook("pre-commit", "exit 1"), seen(repo)
    assert failure(repo, repo.engine.land().scripts.combined) == "hook"
    assert seen(repo) == before
    hook.unlink()
    assert repo.land().position.changes == (("M", "b.txt"), ("A", "new.txt"))


@pytest.mark.parametrize("switch", ["switch -qc other", "switch -qfc other HEAD~", "checkout -qf --detach HEAD~"])
def test_what_is_checked_out_from_the_window_is_read_as_it_is(at, switch):
    repo = at("gate")
    config, tip = repo.read(".gtdrc"), repo.git("rev-parse", "trunk")
    repo.git(*switch.split())
    repo.write({".gtdrc": config})
    head = repo.head
    assert repo.land().target == "work.building"
    assert (repo.git("rev-parse", "trunk"), repo.git("rev-parse", "HEAD~"), own_refs(repo)) == (tip, head, set())


def test_a_checkout_of_the_base_is_no_window_with_everything_reverted(at):
    repo = at("gate")
    base = repo.head
    repo.git("checkout", "-qf", "trunk")
    assert (repo.state, pending(repo)) == ("gate", [])
    repo.git("checkout", "-q", base)
    assert (repo.state, pending(repo)) == ("idle", [])


@pytest.mark.parametrize(
    "disturbance",
    [
        "git add -A && git commit -qm mine",
        "git commit -qam mine && git commit -q --allow-empty -m more",
        "git commit -qa --amend -m mine",
        "git reset -q trunk",
        "git branch -qD trunk",
        "git branch -m trunk renamed",
    ],
)
def test_a_disturbed_window_refuses_with_the_command_to_go_on(at, disturbance):
    repo = at("gate")
    repo.write({"a.txt": "the reviewer's\n"})
    assert repo.bash(disturbance).returncode == 0
    refused(repo.engine.abandon, "disturbed-window")
    follow(repo, refused(repo.engine.land, "disturbed-window"))
    assert repo.land().position.changes == (("M", "a.txt"),)
    assert (repo.state, branch(repo), repo.git("show", "trunk:a.txt")) == ("deciding", "trunk", "the reviewer's")


def test_a_branch_that_moved_under_the_window_keeps_its_commit_and_the_edits(at):
    repo = at("gate")
    repo.git("worktree", "add", "-q", "../other", "trunk")
    other = Repo(repo.path.parent / "other", repo.env)
    theirs = other.commit("theirs", {REVIEW_FILE: f"{REVIEW}\nTheir remark.\n"})
    other.git("switch", "-q", "--detach")
    repo.write({REVIEW_FILE: REVIEW.replace("Review: ", "Review: my "), "b.txt": "mine\n"})
    follow(repo, refused(repo.engine.land, "disturbed-window"))
    assert (branch(repo), repo.head, pending(repo)) == ("trunk", theirs, [f"M {REVIEW_FILE}", "M b.txt"])


def test_a_branch_that_another_worktree_has_taken_is_not_moved(at):
    repo = at("gate")
    repo.git("worktree", "add", "-q", "../other", "trunk")
    repo.write(SIGNED)
    before = seen(repo)
    assert "is checked out in" in repo.bash(repo.engine.land().scripts.combined).stderr
    assert seen(repo) == before


def test_nothing_that_the_process_committed_is_pending_in_the_window(at):
    repo = at("work.building")
    inner = Repo.create(repo.path / "module", repo.env)
    repo.write({".gitmodules": '[submodule "module"]\npath = module\nurl = ./module\n'})
    repo.write({"é.txt": "é\n", ".gitignore": "*.log\na.txt\n", "forced.log": "log\n", ".env": "A=1\n"})
    (repo.path / "link").symlink_to("nowhere")
    (repo.path / "é.txt").chmod(0o755)
    repo.git("add", "-f", "forced.log", ".env")
    repo.git("rm", "-q", "--cached", "a.txt")
    repo.land()
    play(repo, "gate")
    inner.write({"a.txt": "dirty\n", "untracked.txt": "dirty\n"})
    assert (repo.engine.next().kind, pending(repo)) == ("message", [])
    repo.git("add", "-A")
    assert pending(repo) == []
    repo.land(SIGNED)
    assert repo.git("diff-tree", "-r", "--name-only", "HEAD~", "HEAD") == REVIEW_FILE


def test_an_ignored_file_that_the_reviewer_adds_by_force_is_a_change(at):
    repo = at("gate")
    repo.write({".git/info/exclude": "*.log\n", "mine.log": "mine\n", "other.log": "other\n"})
    repo.git("add", "-f", "mine.log")
    assert repo.land().position.changes == (("A", "mine.log"),)
    assert repo.git("show", "HEAD:mine.log") == "mine"


@pytest.mark.parametrize(
    "files",
    [
        {REVIEW_FILE: REVIEW.replace("\n\n", "\n\n\n")},
        {REVIEW_FILE: REVIEW.replace("— new", "—\n  new")},
        {REVIEW_FILE: "\ufeff" + REVIEW.replace("\n", "\r\n")},
        {REVIEW_FILE: REVIEW + "\n", ".DS_Store": "x", "sub/Thumbs.db": "x"},
        {".gtd/scratch.txt": "x"},
    ],
    ids=["blank-lines", "wrapping", "line-ends", "litter", "plumbing"],
)
def test_what_is_no_comment_does_not_excuse_an_unticked_box(at, files):
    repo = at("gate")
    repo.write(files)
    assert "b.txt" in refused(repo.engine.land, "unfinished-review").message


def test_line_ends_that_git_converts_are_no_comment(at):
    repo = at("gate")
    repo.git("config", "core.autocrlf", "true")
    repo.write({".gtdrc": repo.read(".gtdrc").replace("\n", "\r\n")})
    assert (repo.engine.next().kind, pending(repo)) == ("message", [])


@pytest.mark.parametrize(
    "files",
    [{".gtd/TODO.md": "Add b, and c.\n"}, {REVIEW_FILE: f"{REVIEW}\nWhy?\n"}, {"b.txt": None}],
    ids=["todo", "remark", "discarded"],
)
def test_a_comment_lands_with_boxes_unticked(at, files):
    repo = at("gate")
    repo.land(files)
    assert repo.engine.next().content == "# comment: true"


def test_an_edit_that_a_hook_takes_back_is_no_sign_off(at):
    repo = at("gate")
    repo.install_hook("pre-commit", "echo b >b.txt")
    repo.land({"b.txt": "b \n"})
    assert repo.git("diff-tree", "HEAD~", "HEAD") == ""
    assert repo.engine.next().content == "# comment: true"


def test_a_deleted_review_is_refused_with_the_command_that_brings_it_back(at):
    repo = at("gate")
    repo.write({REVIEW_FILE: None, "b.txt": "edited\n"})
    follow(repo, refused(repo.engine.land, "unfinished-review").hint.split("`")[1])
    assert pending(repo) == ["M b.txt"]


def test_litter_neither_lands_nor_keeps_the_window_shut(at):
    repo = at("writing")
    repo.land({REVIEW_FILE: REVIEW, ".DS_Store": "x", ".gtd/.DS_Store": "x"})
    assert (branch(repo), repo.engine.next().kind) == ("", "message")
    repo.land(SIGNED)
    assert [path for path in repo.files() if "DS_Store" in path] == []
    assert repo.exists(".DS_Store")


def test_a_submodule_that_moved_lands_even_if_git_is_told_to_ignore_it(at):
    repo = at("work.building")
    inner = Repo.create(repo.path / "module", repo.env)
    repo.land({".gitmodules": '[submodule "module"]\npath = module\nurl = ./module\n'})
    play(repo, "gate")
    repo.git("config", "submodule.module.ignore", "all")
    moved = inner.commit("moved")
    assert repo.land().position.changes == (("M", "module"),)
    assert (repo.git("rev-parse", "HEAD:module"), pending(repo)) == (moved, [])


def test_the_window_shows_a_file_that_was_committed_and_then_ignored(at):
    repo = at("work.building")
    repo.land({"local-settings.json": "{}\n", "b.txt": "b\n"})
    repo.land({".gtd/RED.md": "red\n"})
    repo.land({".gtd/RED.md": None, ".gitignore": "local-*\n", "local-other": "never committed\n"})
    play(repo, "gate")
    shown = {line[3:] for line in repo.git("status", "--porcelain").split("\n") if ".gtd/" not in line}
    assert (shown, pending(repo)) == ({"local-settings.json", "b.txt", ".gitignore"}, [])
    assert repo.land(SIGNED).position.changes == (("M", REVIEW_FILE),)


def test_the_window_shows_new_files_where_git_is_told_not_to_list_untracked_ones(at):
    repo = at("work.building")
    repo.git("config", "status.showUntrackedFiles", "no")
    play(repo, "gate")
    assert "A  b.txt" in repo.git("status", "--short").split("\n")
    assert repo.land(SIGNED).position.changes == (("M", REVIEW_FILE),)
    assert repo.git("for-each-ref", "refs/gtd/saved") == ""


def with_upstream(repo, files):
    """Have a colleague commit on the window's base, in the remote `origin`; return that commit."""
    repo.git("clone", "-q", ".", "../theirs")
    repo.git("remote", "add", "origin", "../theirs")
    theirs = Repo(repo.path.parent / "theirs", repo.env)
    theirs.git("switch", "-qc", "main", repo.head)
    return theirs.commit("theirs", files)


@pytest.mark.parametrize(
    "update",
    [
        "git pull --rebase --autostash origin main",
        "git fetch origin && git rebase --autostash origin/main",
        "git pull --no-rebase --no-ff --autostash --no-edit origin main",
        "git add -A && git commit -m mine && git pull --rebase origin main",
    ],
)
def test_the_advice_after_a_rebase_in_the_window_puts_the_work_on_the_new_base(at, update):
    repo = at("gate")
    theirs = with_upstream(repo, {"theirs.txt": "theirs\n", ".gtdrc": repo.read(".gtdrc") + "# theirs\n"})
    repo.write({**SIGNED, "b.txt": "the reviewer's\n"})
    assert repo.bash(update).returncode == 0
    follow(repo, refused(repo.engine.land, "disturbed-window"))
    position = repo.engine.status().position
    assert (position.state, position.base, branch(repo)) == ("gate", theirs, "trunk")
    assert pending(repo) == [f"M {REVIEW_FILE}", "M b.txt"]
    assert (repo.read(REVIEW_FILE), repo.read("b.txt"), repo.read("a.txt")) == (
        TICKED,
        "the reviewer's\n",
        "a, edited\n",
    )


def test_the_advice_after_a_pull_that_conflicts_leaves_the_conflict_to_the_rebase(at):
    repo = at("gate")
    theirs = with_upstream(repo, {"a.txt": "theirs\n"})
    repo.write(SIGNED)
    repo.bash("git pull --rebase --autostash origin main")
    advice = str(refused(repo.engine.land, "disturbed-window")).rpartition("\n")[2]
    assert "CONFLICT" in repo.bash(advice).stdout
    repo.write({"a.txt": "both\n"})
    assert repo.bash("git add a.txt && GIT_EDITOR=: git rebase --continue").returncode == 0
    position = repo.engine.status().position
    assert (position.state, position.base, pending(repo), repo.read(REVIEW_FILE)) == (
        "gate",
        theirs,
        [f"M {REVIEW_FILE}"],
        TICKED,
    )


def test_a_rebase_that_stops_in_the_window_is_to_be_aborted(at):
    repo = at("gate")
    with_upstream(repo, {"a.txt": "theirs\n"})
    assert repo.bash("git add -A && git commit -m mine && git pull --rebase origin main").returncode == 1
    for _ in range(2):
        follow(repo, refused(repo.engine.land, "disturbed-window"))
    assert (repo.state, pending(repo)) == ("gate", [])


@pytest.mark.parametrize("window", ["closed", "open"])
@pytest.mark.parametrize(
    ("files", "comment"),
    [(SIGNED, "false"), ({REVIEW_FILE: f"{REVIEW}\nWhy?\n"}, "true"), ({**SIGNED, "new.txt": "new\n"}, "true")],
    ids=["ticks", "remark", "code"],
)
def test_what_is_committed_on_the_branch_is_the_answer_after_a_resume(at, window, files, comment):
    repo = at("gate")
    if window == "open":
        repo.git("worktree", "add", "-q", "../forge", "trunk")
        Repo(repo.path.parent / "forge", repo.env).commit("Update the review", files)
        repo.git("worktree", "remove", "../forge")
        assert "gtd resume" in refused(repo.engine.land, "disturbed-window").hint
    else:
        repo.git("switch", "-qf", "trunk")
        repo.commit("Update the review", files)
    repo.apply(repo.engine.resume())
    assert (repo.engine.next().kind, branch(repo), own_refs(repo)) == ("capture", "trunk", set())
    assert [path for _, path in repo.land().position.changes] == list(files)
    assert repo.engine.next().content == f"# comment: {comment}"
