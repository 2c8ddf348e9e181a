import json

import pytest

import gtd

COMMANDS = [*gtd.COMMANDS, "workflow show", "workflow schema", "workflow check"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "no command given"),
        (["loop"], "No such command"),
        (["log", "HEAD", "--all"], "takes no commit"),
        (["forget"], "COMMIT"),
        (["next", "--jsn"], "--jsn"),
        (["next", "extra"], "extra"),
        (["next", "--cost=1"], "--cost"),
        (["land", "--cost"], "--cost"),
        (["land", "--cost=-1"], "non-negative"),
        (["land", "--cost=nan"], "non-negative"),
        (["land", "--tokens=1"], "two whole numbers"),
        (["land", "--model=m"], "goes with --cost"),
        (["land", "--cost=1", "--model="], "needs a name"),
        (["land", "--cost=1", "--model=a\nb"], "one line"),
        (["land", "--entry", "idle"], "--entry"),
        (["--entry", "idle", "land"], "command of its own"),
        (["--entry", "idle", "--entry=idle"], "only once"),
        (["--entry", "version"], "not an enterable state"),
        (["--var", "a=b"], "goes with --entry"),
        (["--entry", "idle", "--var", "reviewBase"], "NAME=VALUE"),
        (["--entry", "idle", "--var", "reviewBase=a", "--var=reviewBase=b"], "twice"),
        (["check", "qa"], "FILE"),
        (["check", "prose", "a.txt"], "qa, review"),
        (["lsp"], "no --json"),
    ],
)
def test_a_usage_mistake_gets_one_message_and_the_envelope(repo, arguments, cause):
    result = repo.gtd(*arguments, "--json")
    envelope = json.loads(result.stdout)
    assert (result.returncode, envelope["state"]) == (1, "error")
    assert cause in envelope["prompt"]
    assert result.stderr == f"gtd: {envelope['prompt'].splitlines()[0]}\n"


def test_a_mistyped_command_gives_a_pipe_nothing_to_run(repo):
    result = repo.gtd("lnad")
    assert (result.returncode, result.stdout) == (1, "")
    assert "Did you mean 'land'" in result.stderr
    assert "Usage: gtd" in result.stderr


def test_a_wrong_directory_is_named(repo, home):
    repo.write({"sub/x": ""})
    repo.git("init", "-q", str(home / "empty"))
    causes = {repo.path / "sub": "repository root", home: "not in a git repository", home / "empty": "no commit yet"}
    for directory, cause in causes.items():
        result = repo.gtd("next", cwd=directory)
        assert (result.returncode, result.stdout) == (1, "")
        assert cause in result.stderr


def test_a_bad_config_lists_every_finding_and_touches_nothing(repo):
    repo.write({".gtdrc": "varz: {}\nvars: {a: [1]}\n"})
    result = repo.gtd("land")
    assert (result.returncode, result.stdout) == (1, "")
    assert ".gtdrc:1" in result.stderr
    assert ".gtdrc:2" in result.stderr


def test_a_missing_git_is_named(repo, tools, home):
    result = repo.run(tools / "gtd", "next", env={"PATH": str(home / "bin")})
    assert result.returncode == 1
    assert result.stderr.startswith("gtd: cannot run git")


@pytest.mark.parametrize("arguments", [["version"], ["--version"], ["-v"], ["next", "--version"]])
def test_the_version_needs_no_repository(repo, home, arguments):
    assert repo.gtd(*arguments, cwd=home).stdout == f"{gtd.__version__}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_help_has_an_example(repo, home, command):
    result = repo.gtd(*command.split(), "--help", cwd=home)
    assert result.returncode == 0
    assert f"gtd {command}" in result.stdout.partition("Example")[2]


def test_the_public_list_of_commands_is_the_one_that_help_shows(repo):
    listed = repo.gtd("help").stdout.partition("Commands:\n")[2].partition("\n\n")[0]
    assert {line.split()[0] for line in listed.splitlines()} == set(gtd.COMMANDS)


def test_bash_completes_commands_and_options(repo):
    script = f"""
        {repo.bash("gtd --show-completion; true").stdout}
        COMP_WORDS=(gtd res) COMP_CWORD=1; _gtd_completion gtd; echo "${{COMPREPLY[@]}}"
        COMP_WORDS=(gtd land --co) COMP_CWORD=2; _gtd_completion gtd; echo "${{COMPREPLY[@]}}"
        COMP_WORDS=(gtd --entry fix-) COMP_CWORD=2; _gtd_completion gtd; echo "${{COMPREPLY[@]}}"
    """
    assert repo.bash(script).stdout == "restore resume\n--cost\nfix-precheck\n"


@pytest.mark.parametrize("command", ["next", "status", "land", "land --cost=1 --model=m", "validate"])
def test_polled_commands_import_no_library_that_they_can_do_without(repo, command):
    result = repo.gtd(*command.split(), "--json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("| ")[2].strip() for line in result.stderr.splitlines()}
    assert "yaml" in imported
    assert not imported & {"typer", "pygit2", "markdown_it", "anyio", "rich"}


def test_asking_for_help_is_never_a_mistake(repo):
    result = repo.gtd("bogus", "--help")
    assert (result.returncode, result.stdout) == (0, repo.gtd("help").stdout)
