"""A whole process of the bundled workflow, in each kind of repository."""

import shutil
import subprocess
from pathlib import Path

import pytest

import gtd
from tests.safety.scenes import MESSAGE, branch, own_refs, pending, seen, use_git
from tests.support import player, small
from tests.support.repo import Repo, lacking, require

NAMES = ["a space", 'it\'s "quoted"', "line\nbreak", "-dash", "é/ü", "not-utf8-\udcff", ":(top)x", "*", "back\\slash"]
SIGNING = """
    ssh-keygen -q -t ed25519 -N '' -f ~/key && echo "test@example.invalid $(cat ~/key.pub)" >~/signers
    git config gpg.format ssh && git config user.signingKey ~/key && git config gpg.ssh.allowedSignersFile ~/signers
    git config commit.gpgSign true && git config log.showSignature true
"""
FILTER = """
    git config filter.rot.clean 'tr a-z n-za-m' && git config filter.rot.smudge 'tr a-z n-za-m'
    echo '*.txt filter=rot' >.gitattributes && git add -A && git add --renormalize . && git commit -qm filter
"""
NAMED_HEAD = "touch HEAD trunk && git add -A && git commit -qm names"
SPARSE_INDEX = "git sparse-checkout set --sparse-index src"
DISPLAY = """
    git config color.ui always && git config status.showUntrackedFiles no && git config status.branch true
    git config diff.renames copies && git config core.abbrev 4 && git config core.logAllRefUpdates false
    git config i18n.logOutputEncoding ISO-8859-1 && git config i18n.commitEncoding ISO-8859-1 && rm -r .git/logs
"""
SETUPS = {
    "sparse-checkout": "git sparse-checkout set src",
    "sparse-patterns": "git sparse-checkout set --no-cone '/*' '!/*/' /src/",
    "sparse-index": SPARSE_INDEX,
    "split-index": "git config core.splitIndex true && git update-index --split-index",
    "clean-filter": FILTER,
    "autocrlf": "git config core.autocrlf true && rm a.txt && git checkout -q a.txt",
    "detached": "git switch -q --detach",
    "signed": SIGNING,
    "file-named-head": NAMED_HEAD,
    "display-settings": DISPLAY,
    "odd-branch": "git switch -qc $'caf\\xe9/x'",
}


def project(home, env, *init_options):
    repo = Repo.create(home / "project", env, *init_options)
    repo.commit("more", {"src/in.txt": "in\n", "hidden/out.txt": "out\n"})
    return repo


def set_up(repo, *scripts):
    result = repo.bash("\n".join(["set -e", *scripts]))
    assert result.returncode == 0, result.stderr


def clone(repo, *options):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", *options, repo.path.as_uri(), "../clone")
    return Repo(repo.path.parent / "clone", repo.env)


def go_through_a_process(repo, names=("built.txt",)):
    """Sketch, build, comment with an edit, build again, sign off and squash; then restore."""
    base, start, files = repo.head, branch(repo), repo.files()
    built = dict.fromkeys(names, "built\n")
    moves = {
        "idle": player.also({"a.txt": "a sketch\n", **{f"{name}.sketch": "sketch\n" for name in names}}),
        "packages.item.building": player.also(built),
        player.REVIEW: player.once(player.writing(dict.fromkeys(names, "the reviewer's\n"))),
    }
    playing = player.Player(repo, moves=moves)
    beat = playing.until(player.REVIEW)
    assert (beat.kind, beat.position.head) == ("message", base)
    assert gtd.Engine(repo.path, repo.env, one_shot=True).next() == beat
    tip = playing.until("build.squashing").position.tip
    assert "re-unwind" in playing.visited
    playing.until("idle")
    assert (repo.git("rev-parse", "HEAD~"), repo.subjects()[0], branch(repo)) == (base, player.MESSAGE, start)
    assert sorted(repo.files()) == sorted([*files, *built, "built/001.txt"])
    assert (repo.git("status", "--porcelain", "-uall"), own_refs(repo)) == ("", {"history"})
    squash = repo.head
    repo.apply(repo.engine.restore())
    assert (repo.head, pending(repo)) == (tip, [])
    return squash


def test_a_process_works_in_a_repository_that_is_odd_in_many_ways_at_once(home, env):
    require("ssh-keygen")
    repo = project(home, env, "--object-format=sha256")
    set_up(repo, FILTER, NAMED_HEAD, SIGNING, SETUPS["autocrlf"], SPARSE_INDEX)
    base = repo.head
    squash = go_through_a_process(repo, NAMES)
    verdicts = repo.git("log", "--no-show-signature", "--format=%G?", squash, repo.head, f"^{base}", "--")
    assert set(verdicts.split()) == {"G"}


@pytest.mark.full
@pytest.mark.parametrize("kind", SETUPS)
def test_a_process_works_in_a_repository_with(home, env, kind):
    repo = project(home, env)
    set_up(repo, SETUPS[kind])
    go_through_a_process(repo)


@pytest.mark.full
def test_a_process_works_with_odd_paths(home, env):
    go_through_a_process(project(home, env), NAMES)


@pytest.mark.full
def test_a_process_works_with_sha256(home, env):
    go_through_a_process(project(home, env, "--object-format=sha256"))


@pytest.mark.full
def test_a_process_in_a_linked_worktree_leaves_the_main_one_alone(home, env):
    main = project(home, env)
    main.git("worktree", "add", "-q", "../linked")
    player.play_until(main, player.REVIEW)
    before = main.git("for-each-ref", "refs/worktree", "refs/heads/trunk"), main.head
    linked = Repo(home / "linked", env)
    go_through_a_process(linked)
    assert (main.git("for-each-ref", "refs/worktree", "refs/heads/trunk"), main.head) == before


@pytest.mark.full
@pytest.mark.parametrize("option", ["--filter=blob:none", "--filter=tree:0", "--depth=1"])
def test_a_process_works_in_a_partial_clone(home, env, option):
    go_through_a_process(clone(project(home, env), option, "--sparse"))


@pytest.mark.full
def test_a_process_works_with_reftable(home, env, tmp_path):
    for git in (Path(__file__).parents[2] / ".tools/conda/bin/git", Path(shutil.which("git"))):
        probe = [git, "init", "--ref-format=reftable", tmp_path / "probe"]
        if git.exists() and subprocess.run(probe, env=env, capture_output=True).returncode == 0:
            (home / "bin/git").symlink_to(git)
            break
    else:
        lacking("needs git 2.45 or later")
    go_through_a_process(project(home, env, "--ref-format=reftable"))


@pytest.mark.full
def test_a_process_works_with_git_speaking_german(home, env):
    if localedef := shutil.which("localedef"):
        subprocess.run([localedef, "-i", "de_DE", "-f", "UTF-8", home / "de_DE.UTF-8"], capture_output=True)
    repo = project(home, env | {"LOCPATH": str(home), "LANG": "de_DE.UTF-8"})
    if "Auf Branch" not in repo.git("status"):
        lacking("needs the locale sources and git's translations")
    go_through_a_process(repo)
    with pytest.raises(gtd.RepositoryError, match="not in a git repository"):
        gtd.Engine(home, repo.env)


@pytest.mark.full
def test_fifty_thousand_files_never_travel_as_arguments(at):
    repo = at("gate")
    names = [f"many/{number // 500}/{'long-' * 10}{number}" for number in range(50_000)]
    repo.write(dict.fromkeys(names, ""))
    repo.git("add", "many")
    repo.land()
    small.play(repo, "squashing")
    repo.land(MESSAGE)
    assert len(repo.files()) == len(names) + 3
    repo.apply(repo.engine.restore())
    repo.apply(repo.engine.abandon())
    assert len(repo.land().position.changes) == len(names) + 3


@pytest.mark.full
@pytest.mark.parametrize(
    "command", ["gtd next", "gtd land", "gtd log", "gtd abandon", "gtd-loop x", "gtd-fleet add job words"]
)
def test_a_git_that_is_too_old_is_refused_before_anything_is_touched(repo, home, command):
    use_git(home, "old-git")
    before = seen(repo), sorted((repo.path / ".git").iterdir())
    result = repo.run(*command.split(), env={"GTD_LOOP_AGENT_CMD": "true"})
    assert result.returncode == 1
    assert (result.stdout + result.stderr).count("is too old: gtd needs git 2.36 or later") == 1
    assert (seen(repo), sorted((repo.path / ".git").iterdir())) == before
    assert repo.gtd("workflow", "check").returncode == 0
