"""Taking the sketch out of the tree."""

import os
import subprocess

import pytest

from tests.support.player import Player, play_until
from tests.support.repo import Repo, write_executable

FEEDBACK = ".gtd/FEEDBACK.md"
BINARY = bytes(range(256))


def sketch(repo, files=None):
    """Land a sketch, and return the script that unwinds it."""
    assert repo.land(files).target == "unwind"
    return repo.engine.next().content


def unwind(repo):
    """Return the paths that still differ from the base after the unwind."""
    base = repo.git("rev-parse", "HEAD^")
    assert Player(repo).step().target == "start-gate.check", repo.read(FEEDBACK)
    assert repo.git("status", "--porcelain") == ""
    differing = repo.git("diff-tree", "-r", "-z", "--name-only", "--ignore-submodules=none", base, "HEAD", "--")
    return differing.split("\0")[:-1]


def test_every_kind_of_change_is_reverted_whatever_the_display_settings(repo):
    files = {"gone.txt": "x \n\n", "image": BINARY, "run": "", "was-file": "f", "was-dir/f": "f", "HEAD": "h\n"}
    (repo.path / "link").symlink_to("a.txt")
    repo.commit("more", files | {".gitattributes": "*.txt diff=odd\n"})
    settings = "diff.noprefix=true color.ui=always diff.external=false diff.odd.textconv=false diff.renames=copies"
    for setting in [*settings.split(), "apply.whitespace=error", "diff.suppressBlankEmpty=true", "diff.context=0"]:
        repo.git("config", *setting.split("="))
    repo.write({"gone.txt": None, "was-file": None, "was-dir/f": None, "link": None})
    (repo.path / "was-dir").rmdir()
    (repo.path / "run").chmod(0o755)
    (repo.path / "new-link").symlink_to("nowhere")
    odd = ["-rf", "a b/[c]*", 'it\'s "so"', "two\nlines", "é", os.fsdecode(b"\xff"), "empty", ".gtd/TODO.md"]
    changes = {"image": BINARY[::-1], "was-file/f": "", "was-dir": "f", "link": "text", "HEAD": "no end"}
    sketch(repo, dict.fromkeys(odd, "") | changes)
    assert unwind(repo) == []
    assert not repo.exists("a b")
    assert not repo.exists(".git/REVERT_HEAD")


def test_config_and_ignore_files_stay(repo):
    kept = {".gitignore": "*.log\n", ".gtdrc": "vars: {testCommand: 'true'}\n", "sub/.gitignore": "out\n"}
    sketch(repo, kept | {"a.txt": "sketch\n"})
    assert unwind(repo) == list(kept)


def test_a_sketch_of_nothing_but_config_goes_on(repo):
    sketch(repo, {".gitignore": "*.log\n"})
    assert unwind(repo) == [".gitignore"]


def test_a_submodule_stays(repo, home, env):
    library = Repo.create(home / "library", env)
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.path), "library")
    sketch(repo, {"a.txt": "sketch\n"})
    assert unwind(repo) == [".gitmodules", "library"]
    assert repo.exists("library/a.txt")


def test_files_come_back_through_filters_and_line_end_conversion(repo):
    repo.git("config", "core.autocrlf", "true")
    repo.git("config", "filter.rot.clean", "tr a-z n-za-m")
    repo.git("config", "filter.rot.smudge", "tr a-z n-za-m")
    repo.commit("filters", {".gitattributes": "*.rot filter=rot -text\n", "x.rot": "plain\n", "dos": "one\r\ntwo\r\n"})
    sketch(repo, {"x.rot": "sketch\n", "dos": "one\r\nsketch\r\n"})
    assert unwind(repo) == []
    assert repo.read("x.rot") == "plain\n"
    assert (repo.path / "dos").read_bytes() == b"one\r\ntwo\r\n"


def test_a_tracked_file_that_is_also_ignored_comes_back(repo):
    repo.commit("ignore", {".gitignore": "a.txt\n"})
    sketch(repo, {"a.txt": None})
    assert unwind(repo) == []


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_sparse_checkout_is_unwound_outside_its_cone_too(repo, index):
    repo.commit("more", {"in/a": "a\n", "out/a": "a\n", "out/hidden": "h\n"})
    sketch(repo, {"in/a": "sketch\n", "out/a": "sketch\n", "out/new": "", ".gtd/TODO.md": "Do it.\n"})
    repo.git("sparse-checkout", "set", index, "in", ".gtd")
    assert unwind(repo) == []
    assert not repo.exists("out/hidden")


def test_more_paths_than_fit_a_command_line_are_reverted(repo):
    script = sketch(repo, {f"{'x' * 240}/{number:0240}": "" for number in range(400)})
    # A quarter of the stack is what Linux allows for arguments, down to 128 KiB.
    assert repo.bash(f"ulimit -s 512\n{script}").returncode == 0
    assert repo.land().target == "start-gate.check"
    assert repo.files() == ["a.txt"]


@pytest.mark.parametrize("staged", [False, True])
def test_a_later_edit_blocks_the_unwind_and_then_joins_the_sketch(repo, staged):
    sketch(repo, {"a.txt": "sketch\n", "b.txt": "sketch\n"})
    repo.write({"a.txt": "sketch\nlater\n"})
    if staged:
        repo.git("add", "a.txt")
    gate = Player(repo).until("unwind-blocked")
    assert "a.txt" in gate.content
    assert (repo.read("a.txt"), repo.read("b.txt")) == ("sketch\nlater\n", "sketch\n")
    play_until(repo, "design.triage")
    assert (repo.files(), repo.read("a.txt")) == (["a.txt"], "a\n")
    assert "+later" in repo.git("log", "-p")


def test_a_file_that_git_never_saw_is_not_overwritten(repo):
    repo.git("rm", "--cached", "a.txt")
    sketch(repo, {".gitignore": "a.txt\n", "a.txt": "mine\n"})
    assert "a.txt" in Player(repo).until("unwind-blocked").content
    assert repo.read("a.txt") == "mine\n"


def test_a_later_edit_elsewhere_is_kept(repo):
    sketch(repo, {"b.txt": "sketch\n"})
    repo.write({"a.txt": "later\n"})
    assert unwind(repo) == ["a.txt"]


def test_a_file_that_was_only_touched_is_no_obstacle(repo):
    sketch(repo, {"a.txt": "sketch\n"})
    os.utime(repo.path / "a.txt", (1, 1))
    assert unwind(repo) == []


def test_running_it_twice_reverts_once(repo):
    repo.commit("same lines", {"a.txt": "top\na\nb\nc\n-\nd\ne\nf\n" + "a\nb\nc\nd\ne\nf\n"})
    assert repo.bash(sketch(repo, {"a.txt": "top\n" + "a\nb\nc\nd\ne\nf\n" * 2})).returncode == 0
    assert unwind(repo) == []


def test_it_waits_for_another_program_to_let_go_of_the_index(repo):
    script = sketch(repo, {"a.txt": "sketch\n"})
    repo.write({".git/index.lock": ""})
    with subprocess.Popen(["bash", "-c", "sleep 0.5; rm .git/index.lock"], cwd=repo.path) as holder:
        repo.bash(script)
    assert holder.returncode == 0
    assert repo.land().target == "start-gate.check"
    assert repo.read("a.txt") == "a\n"


@pytest.mark.parametrize("command", ["diff-tree", "read-tree"])
def test_a_killed_unwind_is_not_taken_for_done_and_can_be_run_again(repo, home, tools, command):
    script = sketch(repo, {"a.txt": "sketch\n"})
    wrapper = write_executable(home / "bin/git", f'{tools}/git "$@"; [ "$1" != {command} ] || kill -KILL 0; exit')
    killed = subprocess.run(["bash", "-c", script], cwd=repo.path, env=repo.env, start_new_session=True, check=False)
    wrapper.unlink()
    (repo.path / ".git/index.lock").unlink(missing_ok=True)
    assert killed.returncode < 0
    assert repo.engine.status().target == "unwind-blocked"
    assert unwind(repo) == []
