"""What the workflow declares, and its rendered scripts and messages."""

import subprocess

import pytest

from gtd.core.tested import RemovedTest
from gtd.core.values import EvidenceFinding, Package
from gtd.steering.plan import PackageFile
from gtd.workflow.templates import render
from tests.support.player import QUESTION
from tests.support.repo import require

ODD = "it's $(odd)"


@pytest.fixture
def chart(repo):
    return repo.engine.chart()


def rendered(chart, state, flag):
    """Render a state with every condition that it may ask about true, or false."""
    it = {
        "vars": {name: f"it's $({name})" for name in chart.vars},
        "steering": {role: f"it's $({role})" for role in chart.roles},
        "state": state.name,
        "stateDir": "my state",
        "file": "the file",
        "edges": state.edges,
        "configFiles": [".gtdrc", "my prompt.md"],
        "checks": "python -m gtd_drivers.checks",
        "guideDraft": ODD,
        "showCommands": True,
        "read": lambda path: "text",
        "openQuestions": lambda path: [QUESTION] * flag,
        "packagesIn": lambda path: [PackageFile("01-a.md", ODD)],
        "queue": [ODD] * flag,
        "package": Package(1, 1, ODD) if flag else None,
        "pendingCode": [ODD] * flag,
        "removedTests": [RemovedTest(ODD, "c" * 40)],
        "evidence": {"summary": "They pass.", "findings": [EvidenceFinding("flaky", (), ODD)] * flag},
        "reviewBase": "b" * 40 if flag else "a" * 40,
    }
    it |= dict.fromkeys(["exists", "written"], lambda path: flag)
    it |= dict.fromkeys(["reviewHasComment", "tested", "hasRun", "hasUnheardNote", "hasEvidence"], flag)
    it |= dict.fromkeys(
        ["startCommit", "windowBase", "retainedBase", "currentCommit", "previousCommit", "lastVisit"], "a" * 40
    )
    return render(state.content, it, where=state.name, partials=chart.workflow.partials)


def of_kind(chart, kind):
    return [state for state in chart.workflow.states.values() if state.kind == kind]


def test_every_script_passes_shellcheck(chart, tmp_path):
    require("shellcheck")
    scripts = {rendered(chart, state, flag): state.name for state in of_kind(chart, "script") for flag in (False, True)}
    paths = [tmp_path / f"{name}-{number}.sh" for number, name in enumerate(scripts.values())]
    for path, text in zip(paths, scripts, strict=True):
        path.write_text(text)
    # SC2016 notices that a `$(…)` in a var stays text; the other two, that a script has no use for all of a partial.
    result = subprocess.run(
        ["shellcheck", "--exclude=SC2016,SC2119,SC2317", *paths], capture_output=True, text=True, check=False
    )
    assert (result.returncode, result.stdout) == (0, "")


def test_every_gate_lists_its_ways_out(chart):
    for state in of_kind(chart, "message"):
        text = rendered(chart, state, True)
        assert "gtd-loop" in text
        for edge in state.edges:
            assert edge.action
            assert f"{edge.action}: {edge.describe}" in text


@pytest.mark.parametrize("flag", [False, True])
def test_every_prompt_has_the_rules_and_takes_its_paths_from_the_vars(chart, flag):
    for state in of_kind(chart, "prompt"):
        text = rendered(chart, state, flag)
        assert text.count(chart.workflow.partials["rules"]) == 1
        assert ".gtd" not in text


def test_every_state_has_a_label_and_the_actor_of_its_kind(chart):
    actors = {"script": "check", "prompt": "agent", "message": "human", "commit": None}
    for state in chart.workflow.states.values():
        assert state.label
        assert state.actor == actors[state.kind]
