"""The examples of docs/configuration.md, taken from the page and run."""

import json
import re
from pathlib import Path

import pytest

from gtd.workflow.analysis import check
from gtd.workflow.model import IT_KEYS
from gtd.workflow.sandbox import FILTERS
from gtd.workflow.shapes import CONFIG, MACHINE, STATE, WORKFLOW
from tests.support.repo import require, write_executable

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


def test_a_lint_step(repo, home):
    write_executable(home / "bin/ruff", "! grep TODO a.txt")
    write_executable(home / "bin/pytest", "true")
    repo.commit("Configure gtd", {".gtdrc": blocks("A lint step")[0], "a.txt": "TODO: tidy\n"})
    repo.apply(repo.engine.enter("start-gate.check"))
    assert run_script(repo) == "start-gate.blocked"
    assert "TODO: tidy" in repo.read(".gtd/FEEDBACK.md")
    repo.land({"a.txt": "tidy\n"})
    assert run_script(repo) == "design.triage"


def test_a_script_of_your_own_can_use_the_suite_partial(repo):
    script = '<% include "prelude" %>\n<% include "suite" %>\ntest_command="! grep TODO a.txt"\nrun_suite\n'
    red = "A <%= it.vars.feedbackFile %>"
    states = {
        "check": {"on": {red: "$red", "* **": "lint", "C": "lint"}},
        "lint": {"actor": "check", "script": script, "on": {red: "$red", "C": "$green"}},
    }
    workflow = {"extends": "builtin", "machines": {"healthGate": {"states": states}}}
    repo.commit("Configure gtd", {".gtdrc": json.dumps({"vars": {"testCommand": "true"}, "workflow": workflow})})
    repo.apply(repo.engine.enter("packages.item.building"))
    repo.land({"a.txt": "TODO: tidy\n"})
    assert [run_script(repo), run_script(repo)] == ["packages.item.health.lint", "packages.item.fix-suite"]
    assert "TODO: tidy" in repo.read(".gtd/FEEDBACK.md")
    repo.land({"a.txt": "tidy\n"})
    assert [run_script(repo), run_script(repo)] == ["packages.item.health.lint", "packages.item.spec.review"]


def test_a_gate_that_approves_the_plan(repo):
    repo.commit("Configure gtd", {".gtdrc": blocks("A gate of your own")[0]})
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
