import json

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gtd.errors import ConfigError
from gtd.workflow.analysis import check
from gtd.workflow.model import Edge, Group, RetryCap, State
from gtd.workflow.show import show

NESTED = """
    outer:
      model: $model
      params: [model, exit, note]
      entry: inner
      states:
        inner: {machine: leaf, with: {red: work, green: $exit, note: $note, cap: 2, text: ./leaf.sh}}
        work: {actor: agent, prompt: Work, on: {"* **": inner.check}}
    leaf:
      entry: check
      states:
        check:
          actor: check
          script: $text
          label: $note
          retry: {max: $cap, otherwise: $red, per: machine}
          on: {A red: $red, C: {to: $green, describe: $note}}
"""
USES = """
    idle: {actor: human, message: Hi, on: {"* **": one}}
    one: {machine: outer, with: {model: big, exit: two, note: First}}
    two: {machine: outer, with: {model: "", exit: work, note: ""}}
    work: {commit: Done}
"""


@pytest.fixture
def nested(project):
    project.write("leaf.sh", "true\n")
    return project.load(project.workflow(USES, NESTED)).workflow


def test_a_param_resolves_where_it_was_bound(nested):
    assert nested.states["one.inner.check"] == State(
        name="one.inner.check",
        kind="script",
        content="true\n",
        actor="check",
        label="First",
        retry=RetryCap(2, "one.work", "machine"),
        edges=(Edge("A red", "one.work"), Edge("C", "two.inner.check", "First")),
    )
    assert nested.states["two.inner.check"].edges == (Edge("A red", "two.work"), Edge("C", "work"))


def test_a_param_bound_to_nothing_leaves_the_key_out(nested):
    assert (nested.states["two.inner.check"].label, nested.states["two.work"].model) == (None, None)


def test_instances_are_grouped_and_only_their_own_prompts_get_the_model(nested):
    assert nested.groups[:2] == (
        Group("one", "outer", ("one.work",), None, 0, "big"),
        Group("one.inner", "leaf", ("one.inner.check",), "one", 1, None),
    )
    assert {name: state.model for name, state in nested.states.items() if state.model} == {"one.work": "big"}
    assert nested.actors == {"human", "agent", "check"}


def test_an_edge_whose_target_is_bound_to_nothing_is_left_out(project):
    child = "child: {entry: s, states: {s: {actor: a, message: x, on: {A a: $no, A b: {to: $no}, C: $edge}}}}"
    text = project.workflow(
        "idle: {machine: child, with: {no: '', edge: {to: end, action: Go}}}\nend: {commit: x}", child
    )
    assert project.load(text).workflow.states["idle.s"].edges == (Edge("C", "end", None, "Go"),)


def test_flags_and_the_two_forms_of_review_base(project):
    states = """
        idle: {actor: human, message: x, reviewBase: True, reviewWindow: false, file: f, answerGate: true}
        other: {actor: human, message: x, reviewBase: <%= it.vars.base %>, entry: true, drains: queue}
    """
    idle, other = project.load(project.workflow(states)).workflow.states.values()
    assert (idle.flags, idle.review_base) == ({"reviewBase", "answerGate"}, None)
    assert (other.flags, other.review_base, other.drains) == ({"entry"}, "<%= it.vars.base %>", "queue")


def idle(keys):
    return f"idle: {{actor: human, message: x, {keys}}}"


def machine(name, state, keys=""):
    return f"{name}: {{entry: s, states: {{s: {state}}}, {keys}}}\n"


GATE = "{actor: human, message: x}"
CHILD = "idle: {machine: a}"


@pytest.mark.parametrize(
    ("states", "machines", "finding"),
    [
        ("idle: {actor: human}", "", "(found 0)"),
        ("idle: {message: x}", "", '"actor" is missing'),
        ("idle: {actor: a b, message: x}", "", "letters, digits"),
        ("idle: {commit: x}", "", "the initial state cannot be a commit"),
        (f"idel: {GATE}", "", '"entry" target "idle" is not a defined state; did you mean "idel"?'),
        (idle("on: {C: end}") + "\nend: {commit: x, actor: a}", "", 'it takes no "actor"'),
        (idle("on: {C: end}") + "\nend: {commit: x, on: {C: idle}}", "", 'it takes no "on"'),
        (idle("") + f"\nlost: {GATE}", "", '.gtdrc:8: state "lost" is unreachable'),
        (idle("") + f"\na.b: {GATE}", "", '"a.b" must be a name'),
        (idle("model: big"), "", "belongs on the machine"),
        (idle("lable: x"), "", 'unknown key "lable"; did you mean "label"?'),
        (idle("mode: qa"), "", '"mode" requires "file"'),
        (idle("requireRevert: true"), "", '"requireRevert" requires "file"'),
        (idle("file: f, mode: QA"), "", 'mode "QA" is not declared under "modes"; did you mean "qa"?'),
        (idle("entry: maybe"), "", "must be true or false"),
        (idle("retry: {max: -1, otherwise: idle}"), "", "a whole number"),
        (idle("retry: {otherwise: idle}"), "", '"max" is missing'),
        (idle("retry: {max: 1, otherwise: gone}"), "", '"retry.otherwise" target "gone"'),
        (idle("retry: {max: 1, otherwise: idle, per: day}"), "", "process or machine"),
        (idle("on: [idle]"), "", '"on" must be a mapping, not a list'),
        (idle("on: {C: }"), "", '"to" is missing'),
        (idle("on: {C: idle.x}"), "", 'target "idle.x"'),
        (idle("on: {X a: idle}"), "", '"X a" is not a pattern'),
        (idle("on: {'X <%= it.vars.a %>': idle}"), "", "is not a pattern"),
        (idle("on: {C: {to: idle, describ: x}}"), "", 'did you mean "describe"?'),
        (idle("label: $name"), "", "the param $name is unbound"),
        (idle("file: '<%= it.a ? 1 : 2 %>'"), "", "is JavaScript"),
        (idle("on: {'A <%= it.a || 2 %>': idle}"), "", "is JavaScript"),
        (idle(""), machine("a", GATE), 'machine "a" is never referenced'),
        (CHILD, "", 'machine "a" is not defined'),
        (CHILD, "a: {states: {}}", '"entry" is missing'),
        (CHILD, machine("a", GATE, "model: big"), '"model" has no effect'),
        (CHILD, machine("a", "{actor: $who, message: x}"), 'state "idle.s": "actor": the param $who is unbound'),
        (CHILD, machine("a", "{machine: b}") + machine("b", "{machine: a}"), "cycle: a → b → a"),
        ("idle: {machine: a, label: x}", machine("a", GATE), 'unknown key "label"'),
    ],
)
def test_a_mistake_gives_one_finding_that_names_it(project, states, machines, finding):
    findings = project.error(project.workflow(states, machines)).splitlines()[1:]
    assert len(findings) == 1
    assert finding in findings[0]


def places(value):
    for key, inner in value.items():
        yield value, key
        if isinstance(inner, dict):
            yield from places(inner)


ODD_VALUES = [None, "", "$red", "$note", "$x", "leaf", "main", "one.inner", "work", "./leaf.sh", "0", [], ["a"], {}]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.lists(st.tuples(st.integers(0, 99), st.sampled_from(ODD_VALUES)), min_size=1, max_size=2))
def test_a_damaged_workflow_is_refused_or_whole(project, damage):
    project.write("leaf.sh", "true\n")
    document = yaml.load(project.workflow(USES, NESTED), yaml.CBaseLoader)
    spots = list(places(document["workflow"]))
    for index, value in damage:
        holder, key = spots[index % len(spots)]
        holder[key] = value
    try:
        workflow = project.load(json.dumps(document)).workflow
    except ConfigError:
        return
    assert {workflow.initial, *(e.target for s in workflow.states.values() for e in s.edges)} <= set(workflow.states)
    assert all(set(problem.states) <= set(workflow.states) for problem in check(workflow, {}))
    assert project.load(show(project.path, project.env).encode()).workflow == workflow
