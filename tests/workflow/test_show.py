import json

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gtd.workflow.show import show


def shown(project):
    return show(project.path, project.env, project.path)


@pytest.mark.parametrize(
    "config",
    [
        "",
        """
        vars: {testCommand: make, version: 4.10, blank: "", word: "null"}
        modes: {qa: {format: fmt}, prose: {}}
        workflow:
          extends: builtin
          partials: {extra: ./run.sh}
          machines: {buildTail: {states: {fix: {prompt: ./fix.md, label: null, retry: {max: 5}}}}}
        """,
    ],
    ids=["bundled", "extended"],
)
def test_what_is_shown_loads_alone_to_the_same_workflow(project, config):
    files = project.write("fix.md", "  Mend <%= it.file %> \n\n"), project.write("run.sh", "./other.sh")
    workflow = project.load(config).workflow
    text = shown(project)
    for file in files:
        file.unlink()
    assert project.load(text.encode()).workflow == workflow
    assert shown(project) == text


def test_machines_are_kept_and_text_is_in_blocks(project):
    text = shown(project)
    assert "healthGate" in yaml.safe_load(text)["workflow"]["machines"]
    assert "prompt: |\n" in text
    assert "script: |\n" in text


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("a \t\n\r#:'\"-~0é😀\x85\u2028\ufeff\x1b\\"))
def test_any_text_survives(project, text):
    machines = {"m": {"entry": "s", "states": {"s": {"actor": "a", "message": text}}}}
    config = {"vars": {"x": text}, "workflow": {"entry": {"default": "m"}, "machines": machines}}
    project.write(".gtdrc", json.dumps(config).encode())
    workflow = project.load(shown(project).encode()).workflow
    assert (workflow.vars["x"], workflow.states["s"].content) == (text, text)
