"""Nothing that a probe is lent leads into the person's tree, and a kept checkout is as good as a new one."""

import math
import os
import subprocess
import sys
from contextlib import closing

import pytest

from gtd_drivers.checks.scratch import ScratchCheckout
from gtd_drivers.system.git import Git
from tests.checks.runners import probes, review, start

PROJECT = {"value": "one", "tests/one.sh": "grep -q one value"}
HONEST = {"value": "one two", "tests/two.sh": "grep -q two value"}
SUITE = "for test in tests/*.sh; do sh $test || exit; done"


@pytest.fixture(autouse=True)
def temporary(repo, home, monkeypatch):
    folder = home / "tmp"
    folder.mkdir()
    repo.env["TMPDIR"] = str(folder)
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    return folder


def scratch(repo):
    return closing(ScratchCheckout(Git(repo.path, repo.env), repo.head, math.inf))


def test_a_suite_that_writes_into_all_that_it_is_lent_changes_nothing_of_the_persons(repo):
    written = "node_modules/dep/log vendor/log large/0 node_modules/absolute/log $LOG $(cut -d= -f2 .env)"
    command = f"for file in {written}; do test -f $file && pwd >>$file || exit; done; .venv/bin/tool && {SUITE}"
    start(repo, command, PROJECT | {".gitignore": "node_modules\nvendor\nlarge\nstate\n.venv\n.env\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo.path / ".venv"], check=True)
    tool = f"#!{repo.path}/.venv/bin/python\nimport os, sys\nprint(os.getcwd(), file=open(sys.prefix + '/log', 'a'))"
    logs = ["node_modules/dep/log", "vendor/log", "large/0", "state/a", "state/b", ".venv/log"]
    repo.write(dict.fromkeys([*logs, *(f"large/{number}" for number in range(2001))], ""))
    repo.write({".venv/bin/tool": tool, ".env": f"DB={repo.path}/state/b"})
    (repo.path / ".venv/bin/tool").chmod(0o755)
    (repo.path / "node_modules/absolute").symlink_to(repo.path / "node_modules/dep")
    repo.env["LOG"] = str(repo.path / "state/a")
    assert review(repo, HONEST, quick=True).findings == ()
    assert len(probes(repo)) == 2
    assert {line for log in logs for line in repo.read(log).split()} == {str(repo.path)}


def test_a_submodule_is_copied_without_the_way_to_its_repository(repo, home):
    repo.git("clone", "-q", ".", str(home / "library"))
    repo.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", str(home / "library"), "library")
    repo.git("commit", "-qm", "Add a library")
    with scratch(repo) as checkout:
        checkout.check_out(repo.head, [], [])
        assert os.listdir(checkout.root / "library") == ["a.txt"]
        assert not (checkout.root / "library").is_symlink()


def test_dependencies_that_link_to_another_checkout_are_copied_and_their_links_still_lead_somewhere(repo, home):
    repo.write({"../main/node_modules/dep/index.js": "", "../main/a.txt": "theirs", "../sibling": "sibling"})
    (home / "main/node_modules/own").symlink_to("../a.txt")
    (home / "main/node_modules/far").symlink_to("../../sibling")
    (repo.path / "node_modules").symlink_to(home / "main/node_modules")
    with scratch(repo) as checkout:
        checkout.check_out(repo.head, ["node_modules"], [])
        lent = checkout.root / "node_modules"
        assert (lent / "dep/index.js").resolve().is_relative_to(checkout.root)
        assert [(lent / name).resolve() for name in ("own", "far")] == [checkout.root / "a.txt", home / "sibling"]


def test_a_kept_checkout_rewrites_only_what_has_changed_on_either_side(repo):
    repo.commit("More", {"b.txt": "b"})
    repo.write({f"[dep]s/{name}": name for name in ("same", "spoilt", "updated", "removed")})
    with scratch(repo) as first:
        first.check_out(repo.head, ["[dep]s"], [])
        untouched = [(first.root / name).stat().st_ctime_ns for name in ("b.txt", "[dep]s/same")]
        for name in ("a.txt", "stray", "[dep]s/spoilt", "[dep]s/stray"):
            (first.root / name).write_text("the suite's")
        assert repo.run("git", "add", "a.txt", "stray", cwd=first.root).returncode == 0
        (first.root / ".git/config").write_text("the suite's")
    repo.write({"[dep]s/updated": "new", "[dep]s/removed": None})
    with scratch(repo) as second:
        second.check_out(repo.head, ["[dep]s"], [])
        assert [(second.root / name).stat().st_ctime_ns for name in ("b.txt", "[dep]s/same")] == untouched
        held = {path.name: path.read_text() for path in (second.root / "[dep]s").iterdir()}
        assert held == {"same": "same", "spoilt": "spoilt", "updated": "new"}
        assert repo.run("git", "status", "--porcelain", cwd=second.root).stdout == "?? [dep]s/\n"


def test_a_checkout_in_use_is_neither_shared_nor_removed_and_an_old_one_goes(repo, temporary):
    repo.write({"vendor/a": "", ".env": ""})
    with scratch(repo) as first:
        first.check_out(repo.head, ["vendor"], [".env"])
        with scratch(repo) as second:
            assert second.root != first.root
        assert (first.root / ".env").exists()
    assert sorted(os.listdir(first.root)) == [".git", "a.txt", "vendor"]
    (kept,) = temporary.glob("*/kept")
    os.utime(kept, (0, 0), follow_symlinks=False)
    with scratch(repo):
        pass
    assert not any(temporary.iterdir())
