"""What the safety tests share: ways to look at a repository, and every kind of script with a place to run it."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pytest

import gtd
from tests.support.repo import Repo, lacking
from tests.support.small import REVIEW, TICKED

STATES = ("idle", "work.building", "work.checking", "writing", "gate", "deciding", "squashing")
HISTORY = "refs/worktree/gtd/history"
REVIEW_FILE = ".gtd/REVIEW.md"
MESSAGE = {"MESSAGE.md": "feat: add b\n"}
MINE = {"notes.txt": "my notes\n", "a.txt": "my edit\n"}


def copy(repo, path, env=None):
    shutil.copytree(repo.path, path, symlinks=True)
    return Repo(path, env or repo.env)


def use_git(home, folder):
    """Put first on the test's PATH a git that `.ci/run` installs: the newest in `conda`, one too old in `old-git`."""
    git = Path(__file__).parents[2] / ".tools" / folder / "bin/git"
    if not git.exists():
        lacking(f"needs {git}")
    (home / "bin/git").symlink_to(git)


def leave_note(repo, text):
    repo.write({gtd.note_path(repo.engine.git_dir): text})


def tree(repo):
    """Return the content of every file in the working tree."""
    paths = (path.relative_to(repo.path) for path in repo.path.rglob("*") if path.is_file())
    return {str(path): (repo.path / path).read_bytes() for path in paths if ".git" not in path.parts}


def stored(repo):
    """Return a digest of every file that git keeps: the index, the refs, their logs and the objects."""
    files = (path for path in (repo.path / ".git").rglob("*") if path.is_file())
    return {str(path): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def seen(repo):
    """Return all that a person sees of a repository: HEAD, the refs, the index and the files."""
    return repo.head, branch(repo), repo.git("for-each-ref"), repo.git("ls-files", "--stage"), tree(repo)


def branch(repo):
    """Return the branch that is checked out; empty if HEAD is detached."""
    return repo.git("branch", "--show-current")


def own_refs(repo):
    return set(repo.git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/worktree/gtd").split())


def pending(repo):
    return [f"{status} {path}" for status, path in repo.engine.status().position.changes]


def refused(action, code):
    with pytest.raises(gtd.Refusal) as caught:
        action()
    assert caught.value.code == code, caught.value
    return caught.value


def follow(repo, advice):
    """Run the command that is the last line of some advice."""
    result = repo.bash(str(advice).rstrip("\n").rpartition("\n")[2])
    assert result.returncode == 0, result.stderr


def failure(repo, script, **options):
    """Run a script that must fail, and return the step that it blames."""
    file = repo.path.parent / "failure"
    result = repo.bash(script, env={"GTD_FAILURE_FILE": str(file)}, **options)
    assert result.returncode != 0, result.stdout
    return file.read_text().strip()


class Scene(NamedTuple):
    """A repository that rests at `start` is arranged so that the script from `decide` takes it to `end`."""

    start: str
    end: str
    arrange: Callable[[Repo], object]
    decide: Callable[[gtd.Engine], object] = gtd.Engine.land


def _probe(repo):
    repo.apply(repo.engine.enter("probe"))


def _interrupt(repo):
    repo.commit("an ordinary commit", {"ordinary.txt": "mine\n"})
    repo.write(MINE)


def _squash(repo):
    repo.land(MESSAGE)


def _writing(files):
    return lambda repo: repo.write(files)


SCENES = {
    "turn": Scene("work.building", "work.checking", _writing({**MINE, ".gtd/TODO.md": None})),
    "entry": Scene("idle", "work.building", _writing(MINE), lambda engine: engine.enter("work.building")),
    "window-open": Scene("writing", "gate", _writing({REVIEW_FILE: REVIEW})),
    "window-close": Scene("gate", "deciding", _writing({**MINE, REVIEW_FILE: TICKED})),
    "squash": Scene("squashing", "idle", _writing({**MINE, **MESSAGE})),
    "rewind": Scene("idle", "idle", _probe),
    "abandon": Scene("gate", "idle", _writing(MINE), gtd.Engine.abandon),
    "interrupted-abandon": Scene("writing", "idle", _interrupt, gtd.Engine.abandon),
    "restore": Scene("squashing", "squashing", _squash, gtd.Engine.restore),
    "undo": Scene("writing", "work.building", _writing({}), gtd.Engine.undo),
    "undo-in-window": Scene("gate", "writing", _writing({}), gtd.Engine.undo),
    "undo-to-window": Scene("deciding", "gate", _writing({}), lambda engine: engine.undo("HEAD")),
    "resume": Scene("work.building", "work.building", _interrupt, gtd.Engine.resume),
}


def scenes(*default):
    """Return the names of all scenes as parameters, of which only these are in the default tier."""
    return [pytest.param(name, marks=() if name in default else pytest.mark.full) for name in SCENES]


def staged(at, name):
    scene = SCENES[name]
    repo = at(scene.start)
    scene.arrange(repo)
    return repo, scene
