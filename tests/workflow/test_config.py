import json
import subprocess
import sys

import pytest

from gtd.errors import ConfigError
from gtd.workflow import config
from gtd.workflow.cascade import CONFIG_NAMES
from gtd.workflow.model import Mode, RetryCap

IDLE = "idle: {actor: human, message: Hello}"


@pytest.mark.parametrize("text", ["", "\n  \n", "# nothing yet\n", "---\n", "{}", "vars:\n  # a: b\nworkflow:\n"])
def test_a_config_that_says_nothing_is_no_config(project, text):
    bundled = project.load().workflow
    assert bundled.initial == "idle"
    assert project.load(text).workflow == bundled


def test_inner_files_win_and_the_cascade_ends_at_home(project, home):
    (home.parent / ".gtdrc").write_text("vars: {above: 1}")
    (home / ".gtdrc").write_text("vars: {a: home, b: home, c: home}\nloop: {agent: codex, models: {smart: x}}")
    project.write("../gtd.config.json", '{"vars": {"b": "code", "c": "code"}}')
    loaded = project.load("vars: {c: project}\nloop:\n  models: {base: [y, 4.10]}")
    assert [loaded.workflow.vars.get(name) for name in ("a", "b", "c", "above")] == ["home", "code", "project", None]
    assert loaded.loop["agent"] == ("codex", f"{home}/.gtdrc:2")
    models = loaded.loop["models"].value
    assert (models["smart"].value, [item.value for item in models["base"].value]) == ("x", ["y", "4.10"])


def test_outside_home_the_cascade_goes_on_upwards(project, home):
    (home.parent / ".gtdrc").write_text("vars: {above: 1}")
    assert config.load(project.path, {"HOME": str(home / "other")}).workflow.vars["above"] == "1"


def test_an_emptied_section_keeps_what_outer_files_say_and_null_takes_it_back(project):
    project.write("../.gtdrc", "vars: {coderModel: outer}")
    assert project.load("vars:\n").workflow.vars["coderModel"] == "outer"
    assert project.load("vars: {coderModel: null}").workflow.vars["coderModel"] == "base"


def test_of_two_files_in_one_directory_the_first_name_counts(project):
    for name in reversed(CONFIG_NAMES):
        project.write(name, json.dumps({"vars": {"source": name}}))
        assert project.load().workflow.vars["source"] == name


def test_files_are_every_candidate_and_the_content_that_users_name(project, home):
    prompt = project.write("prompts/idle.md", "Hello\n")
    loaded = project.load(project.workflow("idle: {actor: human, message: ./prompts/idle.md}"))
    levels = (home, project.path.parent, project.path)
    assert set(loaded.files) == {prompt, *(level / name for level in levels for name in CONFIG_NAMES)}
    assert len(project.load("").files) == 3 * len(CONFIG_NAMES)


@pytest.mark.parametrize("typed", ["4.10", "007", "on", "No", "1e3", "2024-01-02", "1:30", "true"])
def test_scalars_keep_the_text_as_typed(project, typed):
    assert project.load(f"vars:\n  x: {typed}").workflow.vars["x"] == typed


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeffvars:\r\n  x: é 😀/  \r\n".encode(),
        "---\nvars:\n  x:\té 😀/\t\n...\n".encode(),
        json.dumps({"$schema": "x", "vars": {"x": "é 😀/"}}, indent="\t").encode(),
        b'\n\t{"vars":{"x":"\\u00e9 \\uD83D\\uDE00\\/",},}\n\t\n',
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(project, saved):
    assert project.load(saved).workflow.vars["x"] == "é 😀/"


@pytest.mark.parametrize(
    ("text", "finding"),
    [
        ("Vars: {}", '.gtdrc:1: unknown key "Vars"; did you mean "vars"?'),
        ("zzz: 1", "the keys are $schema, vars"),
        ("vars:\n  testcommand: x", '.gtdrc:2: the var "testcommand" differs only in case from "testCommand"'),
        ("vars:\n  a: 1\n  a: 2", '.gtdrc:3: the key "a" is repeated; it is also on line 2'),
        ("vars:\n  a: [1]", '.gtdrc:2: "vars": "a" must be text, not a list'),
        ("vars: {a: null}", "not null"),
        ("vars: {a b: 1}", "no spaces"),
        ("```yaml\nvars: {}\n```", "remove the Markdown fence"),
        ('{\n\t// why\n\t"vars": {}\n}', "a comment starts with #"),
        ("vars:\n  a:\xa0b\n  c: d", "no-break space"),
        ("vars:\n  a: echo a: b", 'put a value that holds ": " in quotes'),
        ("vars:\n\ta: 1", "indent with spaces"),
        ("vars:\n  a: echo a: b", ".gtdrc:2: not valid YAML or JSON: mapping values are not allowed"),
        ("vars:\n  testCommand: ! grep TODO x", "put a value that starts with ! in quotes"),
        ("vars: !!python/object/apply:os.system [x]", "as a tag"),
        ("vars:\n  a: *b", 'no anchor "b"'),
        ("vars: &a {a: *a}", 'no anchor "a"'),
        ("on:\n  * **: x", "put a pattern that starts with * in quotes"),
        ("vars: {[a]: 1}", "a key must be text"),
        ("vars: {<<: a}", "<< takes a mapping"),
        ("vars: {}\n---\nvars: {}", "second YAML document"),
        ("testCommand=make", "must be a mapping"),
        ("vars:\n  é: \x1b", ".gtdrc:2: control characters"),
        ("vars: {a: é}".encode("latin-1"), "not UTF-8"),
        ("vars: {}".encode("utf-16"), "UTF-8"),
        ("modes: {qa: {fromat: x}}", 'did you mean "format"?'),
        ("workflow: {vars: {a: b}}", 'add "extends: builtin"'),
        ("workflow: builtin", '"workflow" must be a mapping'),
        ("workflow: {extends: other}", 'must be builtin, not "other"'),
    ],
)
def test_a_mistake_is_named_with_its_place(project, text, finding):
    assert finding in project.error(text)


def test_findings_of_all_files_come_in_one_error(project):
    outer = project.write("../.gtdrc", b"\nvars: {a: []}\nmodez: 1").resolve()
    error = project.error(project.workflow("idle: {actor: human, message: a, script: b, on: {C: nowhere}}"))
    assert error.splitlines() == [
        "workflow config:",
        f'  - {outer}:2: "vars": "a" must be text, not a list',
        f'  - {outer}:3: unknown key "modez"; did you mean "modes"?',
        '  - .gtdrc:7: state "idle": must declare exactly one of script/prompt/message/commit (found 2)',
        '  - .gtdrc:7: state "idle": "on" target "nowhere" is not a defined state',
    ]


def test_anchors_and_merge_keys_work(project):
    states = """
        idle: &gate {actor: human, message: Hello, label: One, on: {C: second}}
        second: {label: Two, <<: *gate}
        third: {<<: [*gate, {entry: true, actor: other}], label: Three}
    """
    loaded = project.load(project.workflow(states)).workflow.states
    assert [(state.label, state.actor) for state in loaded.values()] == [(n, "human") for n in ("One", "Two", "Three")]


def test_mode_commands_override_one_by_one(project):
    keys = "modes: {qa: {format: own}, review: {format: own, validate: own}, prose: {}, note: }"
    modes = project.load(project.workflow(IDLE, keys=keys) + "modes: {review: {format: top}}").workflow.modes
    assert modes == {
        "qa": Mode("own", "gtd check qa <%= it.file | quote %>", builtin=True),
        "review": Mode("top", "own", builtin=False),
        "prose": Mode(None, None, builtin=False),
        "note": Mode(None, None, builtin=False),
    }


def test_the_seeded_command_spelled_out_is_no_override(project):
    spelled = project.load("""modes: {qa: {validate: "gtd check qa '<%= it.file %>'"}}""").workflow.modes
    assert spelled == project.load("").workflow.modes


class TestContentFiles:
    def test_a_path_is_relative_to_the_config_that_names_it(self, project):
        project.write("../hello.md", b"\xef\xbb\xbfOuter\r\n")
        project.write("hello.md", "Inner\n")
        project.write("../.gtdrc", project.workflow("idle: {actor: human, message: ./hello.md}"))
        assert project.load("vars: {a: b}").workflow.states["idle"].content == "Outer\n"

    def test_a_block_that_starts_like_a_path_is_a_script(self, project):
        loaded = project.load(project.workflow("idle:\n  actor: check\n  script: |\n    ./run.sh"))
        assert loaded.workflow.states["idle"].content == "./run.sh\n"

    @pytest.mark.parametrize(
        ("name", "finding"),
        [
            ("../secret", "outside the repository"),
            ("./link", "outside the repository"),
            ("./.git/config", "git's own directory"),
            ("./missing.md", 'there is no file "./missing.md"'),
            ("./.", "there is no file"),
            ('"./a\\0"', "holds a NUL"),
            ("./" + "x" * 300, "cannot read"),
        ],
    )
    def test_a_repository_reads_only_its_own_files(self, project, name, finding):
        (project.path / "link").symlink_to(project.write("../secret", "hunter2"))
        project.write(".git/config", "hunter2")
        error = project.error(project.workflow(f"idle: {{actor: human, message: {name}}}"))
        assert finding in error
        assert "hunter2" not in error


class TestExtends:
    @staticmethod
    def changing_fix(change):
        return f"workflow:\n  extends: builtin\n  machines: {{buildTail: {{states: {{fix: {change}}}}}}}"

    def test_only_what_is_named_changes(self, project):
        bundled = project.load().workflow
        fix = bundled.states["build.fix"]
        expected = fix._replace(content="Mend it\n", retry=RetryCap(5, fix.retry.otherwise, "machine"), label=None)
        project.write("fix.md", "Mend it\n")
        extended = project.load(self.changing_fix("{prompt: ./fix.md, retry: {max: 5}, label: null}")).workflow
        assert extended == bundled._replace(states={**bundled.states, "build.fix": expected})

    def test_an_on_map_is_replaced_whole(self, project):
        loaded = project.load(self.changing_fix("{on: {C: health.tests-removed, A x: health.check}}"))
        assert [edge.pattern for edge in loaded.workflow.states["build.fix"].edges] == ["C", "A x"]

    def test_an_inner_file_refines_an_outer_extension(self, project):
        project.write("../.gtdrc", self.changing_fix("{label: Outer, prompt: Outer}"))
        fix = project.load(self.changing_fix("{label: null}")).workflow.states["build.fix"]
        assert (fix.label, fix.content) == (None, "Outer")

    def test_a_whole_workflow_replaces_an_outer_extension(self, project):
        project.write("../.gtdrc", self.changing_fix("{label: Outer}"))
        assert list(project.load(project.workflow(IDLE)).workflow.states) == ["idle"]

    def test_removing_a_state_that_is_not_there_is_a_mistake(self, project):
        error = project.error("workflow: {extends: builtin, machines: {buildTail: {states: {fixx: null}}}}")
        assert 'state "build.fixx" must be a mapping, not null' in error


def chain(depth, width):
    machines = {"m0": {"entry": "s", "states": {"s": {"actor": "a", "message": "x", "entry": True}}}}
    for level in range(1, depth + 1):
        machines[f"m{level}"] = {"entry": "c0", "states": {f"c{n}": {"machine": f"m{level - 1}"} for n in range(width)}}
    return json.dumps({"workflow": {"entry": {"default": f"m{depth}"}, "machines": machines}})


def aliases(first, width, depth):
    return f"a0: &a0 {first}\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * width}]\n" for n in range(depth))


OVER_THE_LIMIT = {
    "size": (lambda: "#" * (4 * 1024**2 + 1), "4 MiB"),
    "brackets": (lambda: "[" * 1_000_000, "limit of 32"),
    "dashes": (lambda: "- " * 1_000_000, "limit of 32"),
    "nested aliases": (lambda: aliases("x", 1, 2000), "limit of 32"),
    "alias bomb": (lambda: aliases("x", 9, 12), "250,000 values"),
    "long alias": (lambda: aliases("x" * 100_000, 500, 1), "16 MiB"),
    "nested machines": (lambda: chain(33, 1), "limit of 32"),
    "very nested machines": (lambda: chain(2000, 1), "limit of 32"),
    "machine bomb": (lambda: chain(30, 2), "10,000 states"),
}


@pytest.mark.parametrize("kind", OVER_THE_LIMIT)
def test_input_over_a_limit_is_refused_with_the_limit(project, kind):
    make, limit = OVER_THE_LIMIT[kind]
    project.write(".gtdrc", make().encode())
    with pytest.raises(ConfigError, match=limit):
        project.load()


def test_input_at_the_limits_loads(project):
    assert project.load(chain(32, 1)).workflow.initial == "c0." * 32 + "s"
    assert len(project.load(chain(2, 100)).workflow.states) == 10_000


def test_loading_and_plain_tags_import_nothing_slow(project):
    program = """if True:
        import sys, pathlib
        from gtd.workflow import config, templates, variables
        workflow = config.load(pathlib.Path(), {"HOME": "."}).workflow
        it = {"vars": workflow.vars, "file": "a b"}
        variables.state_dir(workflow, workflow.vars)
        for state in workflow.states.values():
            for source in (state.file or "", state.model or "", *(edge.pattern for edge in state.edges)):
                templates.render(source, it, where="")
        print(templates.render(workflow.modes["qa"].validate, it, where=""))
        print(sorted({"jinja2", "difflib", "json", "jsonschema"} & set(sys.modules)))
    """
    ran = subprocess.run([sys.executable, "-c", program], cwd=project.path, capture_output=True, text=True, check=True)
    assert ran.stdout == "gtd check qa 'a b'\n[]\n"
