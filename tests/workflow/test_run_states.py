"""States that run a command, shortcuts, and overrides that cut bundled states off."""

import pytest

import gtd
from gtd.workflow.analysis import check

LINT = """
workflow:
  vars: {word: TODO}
  entry: {default: main}
  machines:
    main:
      entry: idle
      states:
        idle: {actor: human, message: Begin., on: {"* **": lint}}
        lint: {run: "! grep <%= it.vars.word | quote %> a.txt", pass: done, fail: mend}
        mend: {actor: agent, prompt: Mend it., on: {"* **": lint}, retry: {max: 3, otherwise: idle}}
        done: {commit: Tidy}
"""


def run_script(repo):
    assert repo.bash(repo.engine.next().content).returncode == 0
    return repo.land().target


def test_the_exit_status_chooses_the_way_and_the_output_is_kept(repo):
    repo.commit("configure", {".gtdrc": LINT})
    repo.land({"a.txt": "TODO: it's $(odd)\n"})
    assert (repo.json("next")["kind"], repo.json("next")["actor"]) == ("script", "check")
    for text in ("TODO\n", "tidy\n"):
        assert run_script(repo) == "mend"
        assert repo.read("a.txt") in repo.read(".gtd/FEEDBACK.md")
        repo.land({"a.txt": text})
    assert run_script(repo) == "idle"
    assert (repo.subjects()[0], repo.files()) == ("Tidy", [".gtdrc", "a.txt"])


def test_a_run_state_passes_the_check(project):
    workflow = project.load(LINT).workflow
    assert check(workflow, workflow.vars) == []


@pytest.mark.parametrize(
    "wrong", ["pass: done", "pass: done, fail: mend, script: x", "pass: done, fail: mend, on: {C: done}"]
)
def test_run_pass_and_fail_go_together(project, wrong):
    with pytest.raises(gtd.ConfigError, match='"run", "pass" and "fail" go together'):
        project.load(LINT.replace("pass: done, fail: mend", wrong))


def test_a_shortcut_is_taken_while_its_condition_holds(repo):
    repo.commit("configure", {".gtdrc": LINT.replace("pass: done,", "pass: done, instead: {it.exists('hold'): mend},")})
    repo.write({"hold": ""})
    assert (repo.engine.status().redirect, repo.land().target) == ("mend", "mend")
    assert repo.land({"hold": None}).target == "lint"


def test_a_condition_is_checked_like_a_template(project):
    workflow = project.load(LINT.replace("pass: done,", "pass: done, instead: {it.testd: done},")).workflow
    (problem,) = check(workflow, workflow.vars)
    assert "it.testd is undefined" in problem.message


@pytest.mark.parametrize(
    "machines",
    [
        "{packageItem: {states: {building: {on: {'* **': health.check}}}}}",
        "{packageItem: {states: {spec: null, fix-spec: null, spec-disputed: null, health: {with: {green: closing}}}}}",
        "{unified: {states: {quick: null}}}",
        "{healthGate: {states: {tests-removed: null}}}",
    ],
)
def test_an_override_may_cut_bundled_states_off(project, machines):
    assert (
        "packages.item.building"
        in project.load(f"workflow: {{extends: builtin, machines: {machines}}}").workflow.states
    )


def test_an_override_may_not_remove_a_state_that_is_still_led_to(project):
    with pytest.raises(gtd.ConfigError, match='"closing" is not a defined state'):
        project.load("workflow: {extends: builtin, machines: {packageItem: {states: {closing: null}}}}")
