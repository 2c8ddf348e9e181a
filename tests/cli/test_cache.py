import json
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import gtd
from gtd import cache
from gtd.errors import ConfigError, RepositoryError
from gtd.workflow import config, sandbox
from gtd.workflow.cached_project import load_config
from gtd.workflow.templates import render
from tests.support.player import REVIEW, play_until
from tests.support.repo import Repo

SLOW = {"yaml", "jinja2", "gtd.workflow.detection"}
WORKFLOW = """
workflow:
  entry: {default: root}
  machines:
    root:
      entry: idle
      states:
        idle: {actor: human, message: ./message.md, on: {"* **": idle}}
"""
MESSAGE = "<% if it.exists('flag') %>up<% else %>down<% endif %> <%= it.vars.testCommand %>"


@pytest.fixture
def project(repo):
    repo.commit("Configure", {".gtdrc": WORKFLOW + "vars: {testCommand: 'auto:test-command'}", "message.md": MESSAGE})
    return repo


@pytest.fixture
def with_cache(tmp_path):
    store = cache.find({"XDG_CACHE_HOME": str(tmp_path / "cache")}, tmp_path / "project", renderings=True)
    assert store

    def run(function, *arguments, **named):
        with cache.using(store):
            return function(*arguments, **named)

    return run


def beat(repo, **env):
    """Return the next message, and which of the slow modules it took."""
    ran = repo.gtd("next", env={"PYTHONPROFILEIMPORTTIME": "1", **env})
    assert ran.returncode == 0, ran.stderr[-2000:]
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    return ran.stdout.partition("\n")[0], imported & SLOW


def test_a_second_command_imports_nothing_slow_and_every_change_is_seen(project, home):
    assert beat(project) == ("down npm test", SLOW)
    assert beat(project) == ("down npm test", set())
    project.write({"flag": ""})
    assert beat(project) == ("up npm test", {"jinja2"})
    project.commit("Use Rust", {"Cargo.toml": ""})
    assert beat(project)[0] == "up cargo test"
    project.write({"message.md": MESSAGE.replace("up", "UP") + " <%= it.vars.far | default('-') %>"})
    assert beat(project)[0] == "UP cargo test -"
    (home / ".gtdrc").write_text("vars: {far: away}")
    assert beat(project)[0] == "UP cargo test away"
    assert beat(project, GTD_FAR="near")[0] == "UP cargo test near"
    project.write({"message.md": None})
    assert 'there is no file "./message.md"' in project.gtd("next").stderr


def test_the_bundled_workflow_reads_the_same_from_the_cache(repo):
    repo.land({".gtd/TODO.md": "Add a thing.\n"})
    first = repo.json("next")
    assert beat(repo)[1] == set()
    assert repo.json("next") == first


def test_the_bundled_workflow_is_loaded_once_for_all_repositories_that_have_no_config(repo, home, env):
    beat(repo)
    other = Repo.create(home / "other", env)
    assert "yaml" not in beat(other)[1]
    other.write({".gtdrc": WORKFLOW, "message.md": "Mine."})
    assert beat(other)[0] == "Mine."
    assert beat(repo)[0].startswith("Nothing is under way.")


def test_a_cached_engine_knows_the_same_config_and_watches_the_same_files(repo):
    plain = repo.engine.config()
    assert [gtd.Engine(repo.path, repo.env, cached=True).config() for _ in range(2)] == [plain, plain]


def test_the_loop_compiles_no_template_twice_and_loads_no_config_that_is_kept(project, home):
    env = {"PYTHONPROFILEIMPORTTIME": "1", "GTD_LOOP_AGENT_CMD": "false"}
    first = project.run("gtd-loop", env=env)
    kept = {file: file.stat().st_mtime_ns for file in (home / ".cache/gtd").iterdir()}
    second = project.run("gtd-loop", env=env)
    assert [("down npm test" in ran.stdout, " yaml\n" in ran.stderr) for ran in (first, second)] == [
        (True, True),
        (True, False),
    ]
    assert any(file.name.startswith("code-") for file in kept)
    assert kept == {file: file.stat().st_mtime_ns for file in (home / ".cache/gtd").iterdir()}


def test_a_review_is_parsed_again_only_when_its_structure_changes(repo):
    def status():
        ran = repo.gtd("status", "--json", env={"PYTHONPROFILEIMPORTTIME": "1"})
        return "refusal" in json.loads(ran.stdout), " markdown_it\n" in ran.stderr

    play_until(repo, REVIEW)
    guide = repo.read(".gtd/REVIEW.md")
    repo.write({".gtd/REVIEW.md": guide.replace("[ ]", "[x]")})
    assert [status(), status()] == [(False, True), (False, False)]
    repo.write({".gtd/REVIEW.md": guide.replace("[ ]", "[X]") + "\n```\n"})
    assert status()[1]


def test_commands_that_fill_one_template_in_two_ways_both_keep_theirs(repo):
    play_until(repo, REVIEW)
    runs = [repo.gtd(name, env={"PYTHONPROFILEIMPORTTIME": "1"}) for name in ("next", "gate", "next", "gate")]
    assert [" jinja2\n" in ran.stderr for ran in runs] == [True, True, False, False]
    assert [ran.stdout for ran in runs[:2]] == [ran.stdout for ran in runs[2:]]


def test_another_version_of_gtd_uses_nothing_that_this_one_kept(project, tmp_path):
    copy = shutil.copytree(Path(gtd.__file__).parent, tmp_path / "site" / "gtd")
    beat(project, PYTHONPATH=str(copy.parent))
    assert beat(project, PYTHONPATH=str(copy.parent))[1] == set()
    with (copy / "builtin" / "workflow.yaml").open("a") as file:
        file.write("\n")
    assert beat(project, PYTHONPATH=str(copy.parent))[1] == SLOW


def test_a_program_that_was_started_before_an_upgrade_keeps_nothing(repo, home, tmp_path):
    copy = shutil.copytree(Path(gtd.__file__).parent, tmp_path / "site" / "gtd")
    upgrade = f"time.sleep(0.05); open({str(copy / 'text.py')!r}, 'a').write(' ')"
    program = f"import time; from gtd import Engine; {upgrade}; Engine(cached=True).config()"
    assert repo.run("python", "-c", program, env={"PYTHONPATH": str(copy.parent)}).returncode == 0
    assert not (home / ".cache").exists()


class Renamed:
    pass


def test_a_result_whose_type_is_gone_is_made_again(with_cache, monkeypatch):
    with_cache(cache.remembered, "kind", "key", lambda _: Renamed())
    monkeypatch.delitem(globals(), "Renamed")
    assert with_cache(cache.remembered, "kind", "key", lambda _: "new") == "new"


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-3], lambda data: data.replace(b"old", b"odd")]
)
def test_a_damaged_file_is_made_again(with_cache, tmp_path, damage):
    with_cache(cache.remembered, "kind", "key", lambda _: "old")
    (file,) = (tmp_path / "cache" / "gtd").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert with_cache(cache.remembered, "kind", "key", lambda _: "new") == "new"
    assert with_cache(cache.remembered, "kind", "key", lambda _: "newer") == "new"


def test_keys_share_a_bounded_number_of_files_and_never_their_results(with_cache, tmp_path):
    keys = [*range(cache.SLOTS + 50)] * 2
    assert [with_cache(cache.remembered, "kind", key, lambda _, key=key: key) for key in keys] == keys
    assert len(os.listdir(tmp_path / "cache" / "gtd")) <= cache.SLOTS


def test_a_file_that_cannot_be_written_is_done_without(with_cache, tmp_path):
    shutil.rmtree(tmp_path / "cache")
    assert [with_cache(cache.remembered, "kind", "key", lambda _, n=n: n) for n in (1, 2)] == [1, 2]


@pytest.mark.parametrize("place", ["project/.cache", "link", "shared", "file", "relative", "nowhere"])
def test_a_cache_is_kept_only_in_a_private_place_outside_the_repository(tmp_path, place):
    (tmp_path / "project").mkdir()
    (tmp_path / "link").symlink_to("project")
    (tmp_path / "shared" / "gtd").mkdir(parents=True)
    (tmp_path / "shared" / "gtd").chmod(0o777)
    (tmp_path / "file").touch()
    env = {"relative": {"XDG_CACHE_HOME": "."}, "nowhere": {}}.get(place, {"XDG_CACHE_HOME": str(tmp_path / place)})
    assert not cache.find(env, tmp_path / "project", renderings=True)
    assert os.listdir(tmp_path / "project") == []


def test_the_library_keeps_no_cache(project, home):
    project.engine.next()
    assert not (home / ".cache").exists()


def test_a_config_that_is_saved_while_it_loads_is_not_kept(with_cache, tmp_path, monkeypatch):
    load, file = config.load, tmp_path / ".gtdrc"

    def load_and_save(*arguments):
        loaded = load(*arguments)
        file.write_text("vars: {a: new}")
        return loaded

    file.write_text("vars: {a: old}")
    monkeypatch.setattr(config, "load", load_and_save)
    found = [with_cache(load_config, tmp_path, {"HOME": str(tmp_path)}).workflow.vars["a"] for _ in range(2)]
    assert found == ["old", "new"]


TEMPLATES = [
    "<% if it.a %><%= it.b %><% endif %>",
    "<%= it.call('a') ~ it.call(name='b') %>",
    "<%= it.call(it.a | string) %><%= it.call(it.b) %>",
    "<%= it.maybe | default(it.a) %>",
    "<%= 'maybe' in it %>",
    "<%= it | length %>",
    "<%= it.nested.call() %>",
]
VALUES = st.sampled_from([0, 1, True, "", "1", None])
NAMES = st.fixed_dictionaries({"a": VALUES, "b": VALUES}, optional={"maybe": VALUES})


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.lists(st.tuples(NAMES, VALUES), min_size=2, max_size=5))
def test_a_template_reads_the_same_whatever_was_rendered_before(with_cache, calls):
    for names, answer in calls:
        it = names | {"call": lambda name, x=answer: f"{name}{x}", "nested": {"call": lambda x=answer: x}}
        for source in TEMPLATES:
            assert with_cache(render, source, it, where="") == sandbox.render(source, it, {})


@pytest.mark.parametrize(("error", "raised"), [(RepositoryError("gone"), RepositoryError), (KeyError(), ConfigError)])
def test_an_input_that_now_fails_is_reported_as_without_the_cache(with_cache, error, raised):
    def fail(path):
        raise error

    assert with_cache(render, "<%= it.read('a') %>", {"read": str}, where="here") == "a"
    with pytest.raises(raised, match=r"^here: "):
        with_cache(render, "<%= it.read('a') %>", {"read": fail}, where="here")


def test_a_config_that_is_saved_just_before_it_loads_is_not_kept_for_its_old_text(with_cache, tmp_path, monkeypatch):
    load, file, env = config.load, tmp_path / ".gtdrc", {"HOME": str(tmp_path)}

    def save_and_load(*arguments):
        file.write_text("vars: {a: new}")
        return load(*arguments)

    file.write_text("vars: {a: old}")
    with monkeypatch.context() as patch:
        patch.setattr(config, "load", save_and_load)
        with_cache(load_config, tmp_path, env)
    file.write_text("vars: {a: old}")
    assert with_cache(load_config, tmp_path, env).workflow.vars["a"] == "old"
