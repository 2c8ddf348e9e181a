import json
import socket
from xml.etree import ElementTree

import pytest

from gtd.cli.visualize import model, visualize
from gtd.errors import UsageError
from tests.support.small import SMALL, play


def test_the_model_has_the_documented_shape(small):
    small.write({".gtdrc.yaml": SMALL.replace('"* .gtd/RED.md"', '"* <%= it.vars.greeting %>.md"')})
    document = json.loads(json.dumps(model(small.engine.chart())))
    states = {state["name"]: state for state in document.pop("states")}
    own = ["work.building", "work.checking", "work.stuck"]
    assert document == {
        "initial": "idle",
        "vars": {"greeting": "hello", "base": ""},
        "groups": [{"name": "work", "machine": "builder", "states": own, "depth": 0, "model": "coder"}],
    }
    assert states["work.building"] == {
        "name": "work.building",
        "kind": "prompt",
        "actor": "agent",
        "content": "Build it.",
        "model": "coder",
        "retry": {"max": 3, "otherwise": "work.stuck"},
        "flags": [],
        "group": "work",
        "on": [{"pattern": "* **", "to": "work.checking"}],
        "incoming": [
            {"from": "idle", "pattern": "* **"},
            {"from": "work.checking", "pattern": "* hello.md"},
            {"from": "probe", "pattern": "A .gtd/RED.md"},
            {"from": "deciding", "pattern": "A .gtd/AGAIN.md"},
        ],
    }
    assert (states["idle"]["initial"], states["idle"]["content"]) == (True, "<%= it.vars.greeting %>")
    assert states["gate"]["on"] == [
        {"pattern": "* **", "to": "deciding", "describe": "Hand in the review.", "action": "Decide"}
    ]
    assert states["audit"]["flags"] == ["entry", "reviewBase"]
    assert states["done"].keys() == {"name", "kind", "content", "flags", "on", "incoming"}


def test_json_is_one_indented_document_also_before_the_first_commit(small):
    small.git("update-ref", "-d", "HEAD")
    (below := small.path / "below").mkdir()
    result = small.gtd("visualize", "--json", cwd=below)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith('{\n  "initial": "idle",\n')
    assert json.loads(result.stdout)["vars"]["greeting"] == "hello"


def test_output_draws_every_state_outside_a_repository_and_runs_no_file_that_lies_there(repo, home):
    (home / "pygraphviz.py").write_text("raise SystemExit(1)")
    result = repo.gtd("visualize", "--output", "Flow.SVG", cwd=home)
    assert (result.returncode, result.stdout) == (0, "Wrote Flow.SVG\n")
    names = {element.get("data-name") for element in ElementTree.parse(home / "Flow.SVG").iter()}
    assert names >= repo.engine.chart().workflow.states.keys()


@pytest.fixture
def run(small, monkeypatch):
    monkeypatch.chdir(small.path)
    monkeypatch.setattr("os.environ", small.env)
    defaults = {"port": None, "open_browser": False, "output": None, "as_json": False}
    return lambda **options: visualize(**defaults | options)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.svg", {"as_json": True}, "--json does not go with --output"),
        ("a.svg", {"port": 0}, "--output does not go with --port"),
        (None, {"as_json": True, "port": 80}, "--json does not go with --port"),
        ("a.txt", {}, r"must end in \.svg"),
        ("missing/a.svg", {}, "cannot write .*a.svg: No such file or directory"),
    ],
)
def test_options_that_cannot_be_met_are_named_and_change_nothing(run, small, name, options, message):
    with pytest.raises(UsageError, match=message):
        run(output=name and small.path / name, **options)
    assert small.git("status", "--porcelain") == ""


def test_a_port_in_use_is_named(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(UsageError, match=f"port {port}: Address already in use"):
            run(port=port)


def test_an_approval_from_another_terminal_is_taken_up_by_the_command_that_waits(small, serve):
    tip = play(small, "gate")
    served = serve(small, "gtd-loop", "--web", "--no-open", env={"GTD_LOOP_AGENT_CMD": "true"})
    served.gate("review")
    assert small.run("gtd-loop", "--approve", tip).returncode == 0
    served.until(lambda now: now["state"] != "gate" and not now["running"])
    assert served.process.poll() is None


def test_a_sketch_that_cannot_start_ends_the_command_with_the_cause(small):
    small.write({"thesis.tex": "Mine.\n"})
    result = small.run("gtd-loop", "--web", "--no-open", "Add b.", env={"GTD_LOOP_AGENT_CMD": "true"})
    assert result.returncode == 1
    assert "--with-edits" in result.stdout + result.stderr
