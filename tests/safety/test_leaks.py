"""Nothing leaks, nothing hides, and reading runs nothing."""

from decimal import Decimal

import pytest

import gtd
from tests.safety.scenes import MESSAGE, MINE, REVIEW_FILE, copy, failure, refused, stored
from tests.support.small import SMALL, play

KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\n"
SECRETS = {
    **dict.fromkeys([".env", ".env.local", "api/.ENV.production", ".env-prod", "prod.env", ".netrc"], "A=1\n"),
    **dict.fromkeys([".pypirc", "credentials.json", ".aws/credentials", "id_rsa", "id_ed25519_work"], "x\n"),
    **dict.fromkeys(["tls.pem", "tls.key", "tls.key.bak", "id_rsa.old", "deploy_key"], KEY),
    ".npmrc": "//registry.example.invalid/:_authToken=abc\n",
}
HARMLESS = {
    **dict.fromkeys([".env.example", ".env.sample", ".env.local.template", "example.env", "environment.py"], "A=\n"),
    **dict.fromkeys(["cert.pem", "id_rsa.pub", "slides.key", "credentials.py"], "public\n"),
    ".npmrc": "_authToken=${TOKEN}\n",
}
HOSTILE = "'\"\\ $(touch pwned) `touch pwned` <b>é\t=: #"


def read_everything(repo):
    for one_shot in (False, True):
        engine = gtd.Engine(repo.path, repo.env, one_shot=one_shot)
        for read in (engine.next, engine.status, engine.log, engine.validate, engine.chart, engine.abandon):
            read()


def test_untracked_secrets_are_refused_by_a_turn_and_by_an_entry(at):
    repo = at("idle")
    repo.write(SECRETS)
    for action in (repo.engine.land, lambda: repo.engine.enter("probe")):
        assert set(refused(action, "secret").paths) == set(SECRETS)


def test_what_only_resembles_a_secret_lands(at):
    repo = at("idle")
    repo.land(HARMLESS)
    assert set(HARMLESS) <= set(repo.files())


@pytest.mark.parametrize("state", ["work.building", "gate"])
@pytest.mark.parametrize(("answer", "lands"), [("git add .env", True), ("echo .env >.gitignore", False)])
def test_a_secret_is_settled_by_adding_or_ignoring_it(at, state, answer, lands):
    repo = at(state)
    repo.write({".env": "A=1\n"})
    refused(repo.engine.land, "secret")
    repo.bash(answer)
    repo.land()
    assert (".env" in repo.files()) == lands


def test_a_secret_that_the_squash_leaves_alone_does_not_stop_it(at):
    repo = at("squashing")
    repo.land({**MESSAGE, ".env": "A=1\n"})
    assert (repo.state, ".env" in repo.files(), repo.exists(".env")) == ("idle", False, True)


@pytest.mark.parametrize(
    ("file", "rule"),
    [
        (".gitignore", ".gtd/"),
        (".gitignore", ".*"),
        (".gtd/.gitignore", "RED.md"),
        (".git/info/exclude", "/MESSAGE.md"),
        ("../.config/git/ignore", "*.md"),
    ],
)
def test_an_ignored_steering_file_refuses_the_landing_and_names_the_rule(at, file, rule):
    repo = at("work.checking")
    repo.write({file: f"# A comment\n{rule}\n", ".gtd/RED.md": "red\n"})
    assert f"{file.lstrip('./')}:2: {rule} hides" in refused(repo.engine.land, "ignored").message


@pytest.mark.parametrize(
    ("glob", "rules", "hidden"),
    [
        ("reports/**", "reports/", True),
        ("*.red", "*.red", True),
        ("**/FAILED", "FAILED", True),
        ("**/*.py", "/*\n!/src\n!/.gtd\n!/*.md", False),
        (".gtd/RED.md", ".gtd/*\n!.gtd/*.md", False),
    ],
)
def test_a_glob_that_a_state_routes_on_must_not_be_ignored(at, glob, rules, hidden):
    repo = at("idle")
    repo.write({".gtdrc": SMALL.replace("* .gtd/RED.md", f"* {glob}"), ".git/info/exclude": rules})
    refusal = repo.engine.status().refusal
    assert (refusal and refusal.code) == ("ignored" if hidden else None)


@pytest.mark.parametrize("state", ["work.building", "gate"])
@pytest.mark.parametrize(
    "setup", ["true", "git update-index --split-index", "git sparse-checkout set --sparse-index src .gtd"]
)
def test_reading_changes_no_index_ref_or_object(at, state, setup):
    repo = at("idle")
    repo.commit("more", {"src/in.txt": "in\n", "hidden/deep/out.txt": "out\n"})
    assert repo.bash(setup).returncode == 0
    play(repo, state)
    repo.write({"src/in.txt": "staged\n", "src/new.txt": "staged\n"})
    repo.git("add", "src")
    repo.write({**MINE, "src/in.txt": "changed again\n", "hidden/deep/out.txt": "outside the cone\n"})
    before = stored(repo)
    read_everything(repo)
    assert stored(repo) == before


def test_reading_runs_no_command_of_the_config(at):
    repo = at("writing")
    commands = "modes: {review: {format: touch ~/pwned, validate: touch ~/pwned}}\n"
    repo.write({".gtdrc": SMALL + commands, REVIEW_FILE: "x\n"})
    read_everything(repo)
    assert not repo.exists("../pwned")


@pytest.mark.parametrize("path", ["../private", "{home}/private", "link", "folder/private", ".git/config", "a\\x00"])
def test_a_template_reads_nothing_outside_the_working_tree(at, home, path):
    repo = at("idle")
    (repo.path / "link").symlink_to(home / "private")
    (repo.path / "folder").symlink_to(home)
    tag = f'<%= it.read("{path.format(home=home)}") %>'
    repo.write({"../private": "private\n", ".gtdrc": SMALL.replace("<%= it.vars.greeting %>", tag)})
    with pytest.raises(gtd.GtdError):
        repo.engine.next()


def test_hostile_text_stays_text_in_scripts_and_trailers(at):
    repo = at("idle")
    repo.git("switch", "-qc", "it's-$(touch${IFS}pwned)\"é")
    repo.apply(repo.engine.enter("work.building", {"greeting": HOSTILE}))
    repo.land({f"{HOSTILE}\n.txt": "x\n"}, gtd.Usage(Decimal(1), None, HOSTILE))
    play(repo, "deciding")
    position = repo.engine.status().position
    assert (position.vars["greeting"], position.usage[0].model) == (HOSTILE, HOSTILE)
    assert not repo.exists("pwned")


@pytest.mark.parametrize("text", ["a\nGtd-Cost: 9", "a\rb", "a\0b", "a\udcffb"])
def test_a_var_or_model_that_a_trailer_cannot_hold_is_a_usage_error(at, text):
    engine = at("idle").engine
    with pytest.raises(gtd.UsageError):
        engine.enter("probe", {"greeting": text})
    with pytest.raises(gtd.UsageError):
        engine.land(gtd.Usage(Decimal(1), None, text))


def test_a_steering_file_over_the_limit_is_refused_with_the_limit(at):
    repo = at("gate")
    repo.write({REVIEW_FILE: "x" * (4 * 1024**2 + 1)})
    with pytest.raises(gtd.RepositoryError, match="4 MiB"):
        repo.engine.land()


@pytest.mark.parametrize("file", ["index", "objects"])
def test_a_failed_read_of_git_is_an_error_and_never_no_changes(at, file):
    repo = at("work.checking")
    tip = repo.head
    path = repo.path / ".git" / (file if file == "index" else f"objects/{tip[:2]}/{tip[2:]}")
    path.unlink()
    path.write_text("damaged")
    for one_shot in (False, True):
        with pytest.raises(gtd.RepositoryError):
            gtd.Engine(repo.path, repo.env, one_shot=one_shot).land()


def test_a_bad_file_fails_validation_from_a_subdirectory_too(at):
    repo = at("writing")
    repo.write({REVIEW_FILE: "no review\n"})
    assert failure(repo, repo.engine.validate().script, cwd=repo.path / ".gtd") == "validate"


def test_a_file_that_fails_validation_is_put_back_byte_for_byte(at):
    repo = at("writing")
    saved = "# Review".encode("utf-16")
    repo.write({REVIEW_FILE: saved, "../.gtdrc": "modes: {review: {format: echo formatted ><%= it.file %>}}\n"})
    assert failure(repo, repo.engine.land().scripts.required) == "validate"
    assert (repo.path / REVIEW_FILE).read_bytes() == saved


def test_a_copy_of_the_repository_under_a_name_with_a_line_break_works(at):
    repo = at("gate")
    moved = copy(repo, repo.path.with_name('odd\n"name: é'))
    play(moved, "squashing")
    assert moved.land(MESSAGE).outcome == "squash"
