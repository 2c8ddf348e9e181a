"""A script is good for the repository as it was read, and for nothing else."""

import subprocess
import threading

import pytest

from tests.safety.scenes import MESSAGE, REVIEW_FILE, SCENES, branch, failure, scenes, seen, staged
from tests.support.repo import require
from tests.support.small import REVIEW

MOVES = {
    "head": lambda repo: repo.git("update-ref", "HEAD", repo.git("commit-tree", "-mx", "-p", "HEAD", "HEAD^{tree}")),
    "branch": lambda repo: repo.git("switch", "-qc", "elsewhere"),
    "new-file": lambda repo: repo.write({"since.txt": "since\n"}),
    "edit": lambda repo: repo.write({".gtdrc": repo.read(".gtdrc") + "# since\n"}),
}


@pytest.mark.parametrize("name", SCENES)
def test_a_script_run_twice_does_nothing_the_second_time(at, name):
    repo, scene = staged(at, name)
    scripts = repo.apply(scene.decide(repo.engine)).scripts
    assert repo.state == scene.end
    before = seen(repo)
    for script in {scripts.required, scripts.optional, scripts.combined} - {""}:
        assert failure(repo, script) == "stale"
    assert seen(repo) == before


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize("name", scenes("window-close", "restore"))
def test_a_script_refuses_once_the_repository_has_moved(at, name, move):
    repo, scene = staged(at, name)
    script = scene.decide(repo.engine).scripts.combined
    MOVES[move](repo)
    before = seen(repo)
    assert failure(repo, script) == "stale"
    assert seen(repo) == before


@pytest.mark.parametrize("move", MOVES)
def test_the_optional_script_refuses_once_the_repository_has_moved(at, move):
    repo, scene = staged(at, "window-open")
    scripts = scene.decide(repo.engine).scripts
    assert repo.bash(scripts.required).returncode == 0
    MOVES[move](repo)
    before = seen(repo)
    assert failure(repo, scripts.optional) == "stale"
    assert seen(repo) == before


def test_the_optional_script_alone_opens_no_window(at):
    repo = at("writing")
    repo.write({REVIEW_FILE: REVIEW})
    assert failure(repo, repo.engine.land().scripts.optional) == "stale"
    assert branch(repo) == "trunk"


def test_a_script_for_the_window_refuses_once_the_reviewed_branch_has_moved(at):
    repo, scene = staged(at, "window-close")
    script = scene.decide(repo.engine).scripts.required
    repo.git("branch", "-f", "trunk", "trunk~")
    before = seen(repo)
    assert failure(repo, script) == "stale"
    assert seen(repo) == before


def test_a_message_edited_after_the_decision_is_not_thrown_away(at):
    repo = at("squashing")
    repo.write(MESSAGE)
    script = repo.engine.land().scripts.required
    repo.write({"MESSAGE.md": "feat: better words\n"})
    assert failure(repo, script) == "stale"
    repo.land()
    assert repo.subjects()[0] == "feat: better words"


def test_a_failed_commit_never_deletes_the_branch_even_where_errexit_is_off(at):
    repo, scene = staged(at, "turn")
    tip = repo.head
    repo.git("config", "commit.gpgSign", "true")
    repo.git("config", "gpg.program", "false")
    result = repo.run("bash", "-c", 'eval "$0" || exit 9', scene.decide(repo.engine).scripts.required)
    assert (result.returncode, repo.head) == (9, tip)


@pytest.mark.parametrize("name", scenes("window-close"))
def test_a_script_works_from_a_subdirectory_and_in_an_odd_environment(at, name):
    repo, scene = staged(at, name)
    (repo.path / "sub").mkdir()
    env = {"GIT_LITERAL_PATHSPECS": "1", "CDPATH": str(repo.path.parent), "tree": "x", "scratch": str(repo.path)}
    result = repo.bash(scene.decide(repo.engine).scripts.combined, cwd=repo.path / "sub", env=env)
    assert (result.returncode, result.stderr, repo.state) == (0, "", scene.end)


@pytest.mark.parametrize("name", scenes("turn"))
def test_a_script_waits_for_the_index_lock(at, name):
    repo, scene = staged(at, name)
    script = scene.decide(repo.engine).scripts.combined
    lock = repo.path / ".git/index.lock"
    lock.write_text("another program's")
    released = []
    holder = threading.Timer(1, lambda: released.append(lock.read_text()) or lock.unlink())
    holder.start()
    result = repo.bash(script, env={"LANGUAGE": "de"})
    holder.join()
    assert (result.returncode, result.stderr, repo.state) == (0, "", scene.end)
    assert released == ["another program's"]


@pytest.mark.full
def test_a_lock_that_stays_fails_the_script_and_is_never_removed(at):
    repo, scene = staged(at, "turn")
    repo.write({".git/index.lock": ""})
    before = seen(repo)
    assert failure(repo, scene.decide(repo.engine).scripts.required) == "git"
    assert repo.exists(".git/index.lock")
    assert seen(repo) == before


@pytest.mark.parametrize("name", scenes("window-open", "squash"))
def test_a_script_passes_shellcheck(at, name):
    require("shellcheck")
    repo, scene = staged(at, name)
    engine = repo.engine
    for script in {scene.decide(engine).scripts.combined, engine.validate().script} - {""}:
        result = subprocess.run(["shellcheck", "-"], input=script.encode(), capture_output=True)
        assert result.returncode == 0, result.stdout.decode()
