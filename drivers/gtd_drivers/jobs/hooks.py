"""Which of git's hooks run in the fleet's worktrees."""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from gtd_drivers.jobs.checkout import HOOKS_KEY, Checkout
from gtd_drivers.system.files import write_atomically
from gtd_drivers.system.git import Git


def with_own_hooks(checkout: Checkout) -> Checkout:
    """Return the checkout with an environment in which its hooks run in the other worktrees too."""
    # Git looks for a relative hooks path in each worktree, and finds nothing there if the folder is ignored.
    hooks = checkout.settings.get(HOOKS_KEY)
    if not hooks or os.path.isabs(hooks) or not (checkout.root / hooks).is_dir():
        return checkout
    file = checkout.state_dir / "hooks.config"
    path = re.sub(r'["\\]', r"\\\g<0>", str(checkout.root / hooks))
    write_atomically(file, os.fsencode(f'[core]\n\thooksPath = "{path}"\n'))
    # On a condition, so that a repository which a test makes keeps its own hooks.
    worktrees = re.sub(r"[][*?\\]", r"\\\g<0>", f"{checkout.common_dir}/worktrees/")
    return checkout._replace(git=_configured(checkout.git, {f"includeIf.gitdir:{worktrees}.path": str(file)}))


def copy_ignored_hooks(checkout: Checkout, worktree: Path) -> None:
    """Give a worktree the hooks folder that it lacks, for what a person runs there without the fleet's environment."""
    hooks = checkout.settings.get(HOOKS_KEY, "")
    source, copy = checkout.root / hooks, Path(os.path.normpath(worktree / hooks))
    if source.is_dir() and copy.is_relative_to(worktree) and not (os.path.lexists(copy) or ".git" in Path(hooks).parts):
        shutil.copytree(source, copy, symlinks=True)
        # What git does not ignore there would be committed as part of the job.
        checkout.git.at(worktree)("--literal-pathspecs", "clean", "--quiet", "--force", "-d", "--", hooks)


def without_hooks(git: Git) -> Git:
    """Return a git that runs no hook, whether it is a file or is set in the config."""
    keys = (git.find("config", "-z", "--name-only", "--get-regexp", r"^hook\..*\.event$") or "").split("\0")[:-1]
    disabled = {f"{key.removesuffix('.event')}.enabled": "false" for key in keys}
    return _configured(git, {"core.hooksPath": os.devnull, **disabled})


def _configured(git: Git, settings: Mapping[str, str]) -> Git:
    # As `git -c` hands them down. Not GIT_CONFIG_KEY_0, which an agent's sandbox may drop as a secret.
    pairs = ("=".join("'" + text.replace("'", r"'\''") + "'" for text in pair) for pair in settings.items())
    parameters = " ".join([git.env.get("GIT_CONFIG_PARAMETERS", ""), *pairs]).strip()
    return git.with_env(GIT_CONFIG_PARAMETERS=parameters)
