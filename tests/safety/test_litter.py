"""What lies in a tree and is nobody's change."""

from pathlib import Path

import pytest

from gtd import is_litter
from gtd.core import litter
from tests.safety.scenes import REVIEW_FILE, SCENES, branch, failure, pending, refused, scenes, staged
from tests.support.repo import Repo
from tests.support.small import TICKED

LITTER = [
    *(".gtd/.FEEDBACK.md.swp", ".a.txt.swo", ".swp", "a.txt~", "#a.txt#", "dir/.#a.txt", ".~lock.a.odt#", ".env~"),
    *(".DS_Store", "dir/._a.txt", "dir/Desktop.ini", ".nfs000a1", "a.txt___jb_tmp___", ".idea/x/workspace.xml"),
    *("src/__pycache__/a.cpython-313.pyc.1403", "a.pyc", "Main.class", "line\nbreak~"),
    *(".gtd/RED.md.bak", ".gtd/RED.md.save.1", ".gtd/.RED.md.swx", "~$a.docx", "RED.md.tmp.12.34", "dir/a.iml"),
]
ALIKE = ["a.swp", "movie.swf", "~a", "dir~/a", "#a", "__pycache__", "x__pycache__/a", "a.pyc.md", "DS_Store", "b~\n"]
ALIKE += ["thesis.tex.bak", "page.md.tmpl", "~b.docx"]


def test_litter_is_neither_pending_nor_hashed_and_what_looks_alike_lands(at):
    repo = at("work.building")
    repo.write({name: f"{name} holds this\n" for name in (*LITTER, *ALIKE)})
    assert list(filter(is_litter, (*LITTER, *ALIKE))) == LITTER
    before = set(repo.files())
    assert [path for _, path in repo.land().position.changes] == sorted(ALIKE)
    assert set(repo.files()) - before == set(ALIKE)
    ids = repo.git("hash-object", "--", *LITTER)
    assert repo.git("cat-file", "--batch-check", stdin=ids).count("missing") == len(LITTER)


@pytest.mark.parametrize("name", scenes("turn", "window-open", "window-close"))
def test_litter_that_comes_or_goes_makes_no_script_stale(at, name):
    repo, scene = staged(at, name)
    repo.write(dict.fromkeys(LITTER[::2], "x"))
    script = scene.decide(repo.engine).scripts.combined
    repo.write(dict.fromkeys(LITTER[::2]) | dict.fromkeys([*LITTER[1::2]], "x"))
    result = repo.bash(script)
    assert (result.returncode, result.stderr, repo.state) == (0, "", SCENES[name].end)
    assert (branch(repo) == "") == (scene.end == "gate")
    assert not any(map(is_litter, repo.files("trunk")))
    assert all(map(repo.exists, LITTER[1::2]))


def test_a_file_that_an_agent_wrote_is_no_litter(at):
    repo = at("work.building")
    repo.write({"fixtures/Old.class": "meant\n", "Main.class": "litter\n"})
    landing = repo.apply(repo.engine.land(authored=["fixtures/Old.class"]))
    assert landing.position.changes == (("A", "fixtures/Old.class"),)
    assert [path for path in repo.files() if is_litter(path)] == ["fixtures/Old.class"]
    repo.write({".env~": "KEY=1\n"})
    refused(lambda: repo.engine.land(authored=[".env~"]), "secret")


@pytest.mark.parametrize("state", ["work.building", "gate"])
def test_a_file_that_is_staged_on_purpose_is_no_litter(at, state):
    repo = at(state)
    repo.write({"b.txt": "edited\n", "fixture.pyc": "meant\n", "other.pyc": "litter\n"})
    script = repo.engine.land().scripts.combined
    repo.git("add", "fixture.pyc")
    if state != "gate":
        assert failure(repo, script) == "stale"
    repo.write({"fixture.pyc": "meant, and edited\n"})
    repo.land()
    assert (repo.git("show", "HEAD:fixture.pyc"), pending(repo)) == ("meant, and edited", [])
    assert "other.pyc" not in repo.files()
    repo.write({"fixture.pyc": None})
    assert pending(repo) == ["D fixture.pyc"]


def test_litter_does_not_keep_a_review_from_being_signed_off(at):
    repo = at("gate")
    repo.write(dict.fromkeys(LITTER, "x"))
    assert repo.engine.next().kind == "message"
    repo.land({REVIEW_FILE: TICKED})
    assert repo.engine.next().content == "# comment: false"


@pytest.mark.parametrize("how", ["untracked", "staged", "in place of a file"])
def test_a_repository_inside_the_tree_lands_only_as_a_declared_submodule(at, how):
    repo = at("work.building")
    name = "a.txt" if how == "in place of a file" else "vendor/my lib"
    (repo.path / name).unlink(missing_ok=True)
    Repo.create(repo.path / name, repo.env)
    if how == "staged":
        repo.git("add", name)
    assert refused(repo.engine.land, "nested-repository").paths == (name,)
    repo.land({".gitmodules": f'[submodule "lib"]\npath = {name}\nurl = ./lib\n'})
    assert repo.git("ls-tree", "HEAD", name).startswith("160000")


def test_an_envrc_is_a_secret_and_its_example_is_not(at):
    repo = at("work.building")
    repo.write(dict.fromkeys([".envrc", "api/.envrc.local", ".envrc.example"], "export KEY=1\n"))
    assert refused(repo.engine.land, "secret").paths == (".envrc", "api/.envrc.local")


def test_the_manual_lists_the_litter():
    table = (
        (Path(__file__).parents[2] / "docs/protocol.md").read_text().partition("| Litter of")[2].partition("\n\n")[0]
    )
    assert sorted(table.split("`")[1::2]) == sorted(litter.LITTER)
