import textwrap

import pytest

from gtd.workflow.analysis import check

IDLE = 'idle: {actor: human, message: x, on: {"* **": a}}\n'


def auto(name, on, keys="", kind="script"):
    return f"{name}: {{actor: bot, {kind}: x, on: {{{on}}}, {keys}}}\n"


def gate(name, on):
    return auto(name, on, kind="message")


def cap(otherwise, per="process", most=3):
    return f"retry: {{max: {most}, otherwise: {otherwise}, per: {per}}}"


def problems(project, states, machines="", keys=""):
    workflow = project.load(project.workflow(states, machines, keys)).workflow
    return check(workflow, workflow.vars)


def found(project, states, machines=""):
    return [(problem.kind, *problem.states) for problem in problems(project, IDLE + states, machines)]


def test_the_bundled_workflow_passes(project):
    workflow = project.load().workflow
    assert check(workflow, workflow.vars) == []


@pytest.mark.parametrize("lacking", [{"drains": None}, {"retry": None}], ids=str)
def test_the_bundled_workflow_passes_only_for_its_queue_and_its_caps(project, lacking):
    workflow = project.load().workflow
    states = {name: state._replace(**lacking) for name, state in workflow.states.items()}
    loops = [p.states for p in check(workflow._replace(states=states), workflow.vars) if p.kind == "endless-loop"]
    assert any("packages.item.fix-suite" in loop for loop in loops)


CHECK = auto("a", "A red: b, C: idle")
LOOP = "endless-loop"
CASES = {
    "no cap": (CHECK + auto("b", "C: a"), [(LOOP, "a", "b")]),
    "a person": (CHECK + gate("b", "C: a"), []),
    "a cap": (CHECK + auto("b", "C: a", cap("c")) + gate("c", "C: a"), []),
    "otherwise leads back": (CHECK + auto("b", "C: a", cap("c")) + auto("c", "C: a"), [(LOOP, "a", "c")]),
    "otherwise resets": (CHECK + auto("b", "C: a", cap("c", "machine")) + auto("c", "C: a"), [(LOOP, "a", "b", "c")]),
    "a second cap": (CHECK + auto("b", "C: a", cap("c", "machine")) + auto("c", "C: a", cap("idle")), []),
    "otherwise is itself": (CHECK + auto("b", "C: a", cap("b")), [(LOOP, "a", "b")]),
    "a way round the cap": (
        auto("a", "A red: b, M red: c, C: idle") + auto("b", "C: c", cap("idle")) + auto("c", "C: a"),
        [(LOOP, "a", "c")],
    ),
    "a cap of zero": (CHECK + auto("b", "C: b", cap("idle", most=0)), []),
    "a queue": (CHECK + auto("b", "'* q/**': a", "drains: ./q/"), []),
    "a queue that is refilled": (auto("a", "A q/*: b, C: idle") + auto("b", "C: a", "drains: q"), [(LOOP, "a", "b")]),
    "a loop beside the queue": (auto("a", "A red: b, M x: a, C: idle") + auto("b", "C: a", "drains: q"), [(LOOP, "a")]),
    "attempts that reach a cap": (auto("a", "A x: b", cap("idle"), "prompt") + gate("b", ""), [("no-way-back", "b")]),
    "a stall": (auto("a", "A x: idle, C: a", kind="prompt"), []),
    "a dead end": (CHECK + gate("b", "C: c") + gate("c", "C: b"), [("no-way-back", "b", "c")]),
    "a commit": (auto("a", "C: b") + "b: {commit: x}", []),
    "a cap that never fills": (auto("a", "C: b", cap("idle")) + gate("b", ""), [("no-way-back", "a", "b")]),
    "a shadowed way out": (gate("a", "'* **': a, A x: idle"), [("shadowed-edge", "a"), ("no-way-back", "a")]),
    "a shadowed loop": (auto("a", "'* **': idle, A x: a"), [("shadowed-edge", "a")]),
}


@pytest.mark.parametrize("case", CASES)
def test_loops_and_ways_back(project, case):
    states, expected = CASES[case]
    assert found(project, states) == expected


@pytest.mark.parametrize(("per", "expected"), [("process", []), ("machine", [(LOOP, "a", "b.fix")])])
def test_leaving_the_machine_resets_only_a_cap_per_machine(project, per, expected):
    child = "child:\n  entry: fix\n  states:\n    " + auto("fix", "C: $back", cap("$out", per))
    assert found(project, CHECK + "b: {machine: child, with: {back: a, out: idle}}", child) == expected


def test_a_visit_to_a_child_machine_does_not_reset_a_cap(project):
    states = auto("fix", "C: inner", cap("$out", "machine")) + "inner: {machine: leaf, with: {back: fix}}\n"
    machines = "child:\n  entry: fix\n  states:\n" + textwrap.indent(states, "    ")
    machines += "leaf:\n  entry: s\n  states:\n    " + auto("s", "C: $back")
    assert found(project, "a: {machine: child, with: {out: idle}}", machines) == []


def test_a_cap_does_not_end_a_loop_that_starts_new_processes(project):
    states = auto("idle", "C: a") + auto("a", "C: end", cap("idle")) + "end: {commit: x}"
    assert [(p.kind, p.states) for p in problems(project, states)] == [(LOOP, ("idle", "a", "end"))]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("message: '<% if %>'", '"message": line 1 of the template'),
        ("message: '<%= it.file | qoute %>'", "No filter named 'qoute'"),
        ("message: '<% if false %><%= it.vars.nmae %><% endif %>'", 'var "nmae" is not declared; did you mean "name"?'),
        ("""message: '<%= it.vars["nope"] %>'""", 'var "nope" is not declared'),
        ("message: <%= it.startcommit %>", 'did you mean "it.startCommit"?'),
        ("message: <%= name %>", "name is undefined"),
        ("message: <% include 'bad' %>", 'var "nope" is not declared'),
        ("message: <% include 'gone' %>", 'there is no partial "gone"'),
        ("message: x, file: <%= it.state %>", '"file": it.state is undefined here'),
        ("message: x, on: {A <%= it.vars.nope %>: idle}", '"on": the var "nope"'),
        ("message: x, on: {A <%= it.vars.blank %>: idle}", '"A " is not a pattern'),
    ],
)
def test_a_template_that_would_fail_is_reported_with_its_state(project, keys, message):
    declared = "vars: {name: x, blank: ''}\npartials: {bad: <%= it.vars.nope %>}"
    (problem,) = problems(project, f"idle: {{actor: human, {keys}}}", keys=declared)
    assert (problem.kind, problem.states) == ("template", ("idle",))
    assert message in problem.message


def test_modes_and_the_state_directory_are_checked_too(project):
    keys = "stateDir: ../x\nmodes: {qa: {format: <%= it.fil %>}}"
    reported = problems(project, "idle: {actor: human, message: x, file: f, mode: qa}", keys=keys)
    assert [(p.states, p.message.split()[0]) for p in reported] == [(("idle",), "mode"), ((), "stateDir")]


def test_loop_variables_and_guarded_vars_are_no_problem(project):
    message = "<% for e in it.edges %><% include 'row' %><% endfor %><%= it.vars.x | default('') %>"
    assert (
        problems(project, f'idle: {{actor: human, message: "{message}"}}', keys="partials: {row: <%= e.target %>}")
        == []
    )
