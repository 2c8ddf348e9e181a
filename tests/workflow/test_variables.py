import pytest

from gtd.errors import ConfigError
from gtd.workflow.variables import resolve, state_dir

IDLE = "idle: {actor: human, message: Hello}"


def test_each_layer_wins_over_those_before(project):
    text = project.workflow(IDLE, keys="vars: {a: 1, b: 1, c: 1, longName: 1, e: 1}") + "vars: {b: 2, c: 2, new: 2}"
    env = {"GTD_LONGNAME": "", "GTD_longname": "other", "gtd_E": "4", "GTD_UNDECLARED": "4"}
    resolved = resolve(project.load(text).workflow, {"c": "3", "longName": "3"}, env, pytest.fail)
    assert resolved == {"a": "1", "b": "2", "c": "3", "longName": "", "e": "4", "new": "2"}


def test_the_test_command_is_detected_only_if_no_layer_sets_it(project):
    bundled = project.load().workflow
    assert resolve(bundled, {}, {}, lambda: "cargo test")["testCommand"] == "cargo test"
    assert resolve(bundled, {}, {"GTD_TESTCOMMAND": "make"}, pytest.fail)["testCommand"] == "make"


@pytest.fixture
def workflow(project):
    return project.load(project.workflow(IDLE, keys="stateDir: <%= it.vars.dir %>")).workflow


@pytest.mark.parametrize(
    ("typed", "canonical"), [(".gtd", ".gtd"), ("./a b/[c]/", "a b/[c]"), (".github/x", ".github/x")]
)
def test_the_state_directory_is_canonical(workflow, typed, canonical):
    assert state_dir(workflow, {"dir": typed}) == canonical


@pytest.mark.parametrize("typed", ["", ".", "./", "/", "/tmp/x", "..", "a/../..", "a/./b", "a//b", ".git", "a/.GIT/b"])
def test_a_state_directory_that_is_not_plainly_inside_the_repository_is_refused(workflow, typed):
    with pytest.raises(ConfigError, match=r"^stateDir "):
        state_dir(workflow, {"dir": typed})
