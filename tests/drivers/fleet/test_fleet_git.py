import pytest

import gtd
from gtd_drivers.system import git


def test_a_hook_that_hangs_fails_its_command(repo, monkeypatch):
    hook = repo.path / ".git/hooks/post-checkout"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\nsleep 30\n")
    hook.chmod(0o755)
    monkeypatch.setattr(git, "TIMEOUT_SECONDS", 0.3)

    with pytest.raises(gtd.RepositoryError, match="git worktree did not end"):
        git.Git(repo.path, repo.env)("worktree", "add", "--detach", "../job")
