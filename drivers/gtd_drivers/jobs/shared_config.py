"""Making config that a person has not committed hold in the worktrees, without its entering any commit.

A copy in the fleet's folder is an outer config to every worktree, and the committed file, which would win, is hidden.
"""

import os
from pathlib import Path

import gtd
from gtd_drivers.jobs.checkout import Checkout
from gtd_drivers.jobs.locks import repository_lock
from gtd_drivers.system.files import write_atomically

_CONFIG_GLOBS = (".gtdrc", ".gtdrc.*", "gtd.config.*")
_HIDDEN = "gtd-fleet.hidden-config"


def share(checkout: Checkout, config: gtd.Config) -> None:
    """Copy the checkout's config to the fleet's folder while it differs from HEAD's, and else remove the copy."""
    own = [path.relative_to(checkout.root) for path in config.files if path.is_relative_to(checkout.root)]
    question = "--literal-pathspecs", "--no-optional-locks", "status", "--porcelain", "--ignored", "-uall", "--"
    differs = checkout.git(*question, *map(str, own))
    wanted = {path: (checkout.root / path).read_bytes() for path in own if differs and (checkout.root / path).is_file()}
    with repository_lock(checkout):
        for name in set(map(Path, _config_files(checkout.folder))) - wanted.keys():
            (checkout.folder / name).unlink()
        for path, content in wanted.items():
            copy = checkout.folder / path
            if not (copy.is_file() and copy.read_bytes() == content):
                checkout.make_folder()
                write_atomically(copy, content)


def apply(checkout: Checkout, path: Path, git_dir: Path) -> None:
    """Hide a worktree's committed config while there is a copy to take its place, and else bring it back."""
    if not _config_files(checkout.folder):
        reveal(checkout, path, git_dir)
    elif present := _config_files(path):
        git = checkout.git.at(path)
        # A file with edits stays, and so does one that git could not bring back.
        edited = {entry[3:] for entry in git.names("status", "--porcelain", "-z", "--no-renames", "--", *present)}
        tagged = git.names("ls-files", "-tz", "--", *present)
        if names := [entry[2:] for entry in tagged if entry[0] == "H" and entry[2:] not in edited]:
            (git_dir / _HIDDEN).touch()
            git("update-index", "--skip-worktree", "--", *names)
            for name in names:
                (path / name).unlink()


def reveal(checkout: Checkout, path: Path, git_dir: Path) -> None:
    """Bring back what `apply` has hidden."""
    if not (git_dir / _HIDDEN).exists():
        return
    git = checkout.git.at(path)
    hidden = [entry[2:] for entry in git.names("ls-files", "-tz", "--", *_CONFIG_GLOBS) if entry[0] == "S"]
    # The files come first: unmarked and still missing, they would read as deleted.
    if missing := [name for name in hidden if not os.path.lexists(path / name)]:
        git("checkout-index", "--ignore-skip-worktree-bits", "--", *missing)
    git("update-index", "--no-skip-worktree", "--", *hidden)
    (git_dir / _HIDDEN).unlink()


def _config_files(directory: Path) -> list[str]:
    return [path.name for glob in _CONFIG_GLOBS for path in directory.glob(glob) if path.is_file()]
