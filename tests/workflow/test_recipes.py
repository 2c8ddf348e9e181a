"""The examples of docs/configuration.md, taken from the page and run."""

import re
from pathlib import Path

import pytest

from gtd.workflow.analysis import check
from gtd.workflow.model import IT_KEYS
from gtd.workflow.sandbox import FILTERS
from gtd.workflow.shapes import CONFIG, MACHINE, STATE, WORKFLOW
from tests.support.repo import require

PAGE = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text()
BLOCK = r"(?ms)^```\w+\n(.*?)^```"


def blocks(heading):
    return re.findall(BLOCK, PAGE.partition(f"# {heading}\n")[2])


def run_script(repo):
    repo.bash(repo.engine.next().content)
    repo.land()
    return repo.state


@pytest.mark.parametrize("config", re.findall(r"(?ms)^```yaml\n(.*?)^```", PAGE), ids=lambda _: "example")
def test_every_example_loads_and_passes_the_check(project, config):
    project.write("prompts/build.md", blocks("Your own prompt")[1])
    workflow = project.load(config).workflow
    assert check(workflow, workflow.vars) == []


def test_the_page_names_every_key_name_and_filter():
    documented = set(re.findall(r"`([$\w]+)[`(.]", PAGE))
    assert {*CONFIG.keys, *WORKFLOW.keys, *MACHINE.keys, *STATE.keys, *IT_KEYS, *FILTERS} - documented == set()


def test_your_own_prompt(repo):
    config, prompt = blocks("Your own prompt")[:2]
    repo.commit("Configure gtd", {".gtdrc": config, "prompts/build.md": prompt})
    repo.apply(repo.engine.enter("packages.item.building"))
    content = repo.engine.next().content
    assert content.startswith("Build the package whose path is in `.gtd/NEXT.md`. Write each test first")
    assert "Do not commit" in content


def test_a_lint_step(repo):
    repo.env |= {"GTD_TESTCOMMAND": "true", "GTD_LINTCOMMAND": "! grep TODO a.txt"}
    repo.commit("Configure gtd", {".gtdrc": blocks("A lint step")[0]})
    repo.apply(repo.engine.enter("packages.item.building"))
    repo.land({"a.txt": "TODO: tidy\n"})
    assert [run_script(repo), run_script(repo)] == ["packages.item.health.lint", "packages.item.fix-suite"]
    assert "TODO: tidy" in repo.read(".gtd/FEEDBACK.md")
    repo.land({"a.txt": "tidy\n"})
    assert [run_script(repo), run_script(repo)] == ["packages.item.health.lint", "packages.item.spec.review"]


def test_a_gate_that_approves_the_plan(repo):
    repo.commit("Configure gtd", {".gtdrc": blocks("A gate that approves the plan")[0]})
    repo.apply(repo.engine.enter("architecture.author"))
    repo.land({".gtd/ARCHITECTURE.md": "One module.\n"})
    assert run_script(repo) == "architecture.approve"
    assert "Approve: Change nothing." in repo.engine.next().content
    repo.land({".gtd/ARCHITECTURE.md": "One module. Why not two?\n"})
    assert repo.state == "architecture.author"
    repo.land({".gtd/ARCHITECTURE.md": "Two modules.\n"})
    assert run_script(repo) == "architecture.approve"
    repo.land()
    assert repo.state == "architecture.decompose"


def test_a_workflow_of_your_own(repo):
    require("make")
    repo.commit("Configure gtd", {".gtdrc": blocks("Writing a workflow")[0], "Makefile": "test:\n\tgrep b a.txt\n"})
    repo.land({".gtd/TODO.md": "Say b\n"})
    repo.land({"a.txt": "c\n"})
    assert run_script(repo) == "build"
    repo.land({"a.txt": "b\n"})
    assert run_script(repo) == "idle"
    assert repo.subjects() == ["Say b", "Configure gtd", "initial"]
    assert repo.files() == [".gtdrc", "Makefile", "a.txt"]
