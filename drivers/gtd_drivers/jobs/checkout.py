"""Where a repository's fleet keeps its things."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import gtd
from gtd_drivers.system.environment import without_git_locations
from gtd_drivers.system.git import Git

SERVER_KEY = "gtd.fleet.temporal"
REMOTE_KEY = "gtd.fleet.remote"
HOOKS_KEY = "core.hookspath"
SUFFIX = ".gtd-fleet"
_FOLDER_KEY = "gtd.fleet.folder"


class Checkout(NamedTuple):
    """The person's own checkout, and the `folder` beside it that holds the worktrees."""

    git: Git
    common_dir: Path
    folder: Path
    settings: Mapping[str, str]
    """The `gtd.fleet.*` keys of git's config, and its hooks path."""

    @classmethod
    def find(cls, path: Path, env: Mapping[str, str]) -> "Checkout":
        """Return the fleet of the repository around `path`, which may also lie in a job's worktree."""
        env = without_git_locations(env)
        root, common_dir = _locate(Git(path, env))
        keys = r"^(gtd\.fleet\.|core\.hookspath$)"
        listed = Git(root, env).find("config", "-z", "--type=path", "--get-regexp", keys) or ""
        settings = {key: value for key, _, value in (entry.partition("\n") for entry in listed.split("\0"))}
        main = common_dir.parent if common_dir.name == ".git" else root
        # Beside the checkout, the same outer config files have a say. Under .git, agents and test runners balk.
        folder = (main / settings.get(_FOLDER_KEY, f"../{main.name}{SUFFIX}")).resolve()
        if root.is_relative_to(folder):
            root = folder.with_suffix("") if main == root else main
        return cls(Git(root, env), common_dir, folder, settings)

    @property
    def root(self) -> Path:
        return self.git.directory

    @property
    def env(self) -> Mapping[str, str]:
        return self.git.env

    @property
    def state_dir(self) -> Path:
        """The directory of the status files, signals and locks, none of which holds anything that cannot be lost."""
        return self.common_dir / "gtd-fleet"

    def engine(self, path: Path | None = None) -> "gtd.Engine":
        """Return a new engine for a worktree; by default, the person's own."""
        return gtd.Engine(path or self.root, self.env, cached=True)

    def worktree(self, name: str) -> Path:
        return self.folder / "worktrees" / name

    def scratch(self, name: str) -> Path:
        """Return the place of the worktree in which a job is rebased or merged."""
        return self.folder / "scratch" / name

    def make_folder(self) -> None:
        """Create the folder, unless it is there."""
        ignore = self.folder / ".gitignore"
        if ignore.exists():
            return
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            # The folder may lie in another repository's working tree, as it does beside a submodule.
            ignore.write_text("/*\n")
        except OSError as error:
            hint = f"Name another place with `git config {_FOLDER_KEY} PATH`."
            raise gtd.RepositoryError(f"cannot keep worktrees in {self.folder}: {error.strerror}", hint) from error
        if self.common_dir.name != ".git":
            # With such a git dir, another worktree has no way to tell where the first one is.
            self.git("config", _FOLDER_KEY, str(self.folder))


def _locate(git: Git) -> tuple[Path, Path]:
    try:
        root, common_dir = (
            git("rev-parse", "--path-format=absolute", question) for question in ("--show-toplevel", "--git-common-dir")
        )
    except gtd.RepositoryError as error:
        where = os.path.abspath(git.directory)
        raise gtd.RepositoryError(f"{where} is not in a git repository's working tree", error.message) from error
    return Path(root), Path(common_dir)
