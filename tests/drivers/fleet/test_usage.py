import subprocess
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from typer.testing import CliRunner

import gtd
from gtd_drivers.cli.fleet_options import app
from gtd_drivers.jobs.refs import name_for


@given(st.text("ab.-@{/ ~^é\n\udcff", max_size=8) | st.text(max_size=80))
@example("x.lock")
@example("a" * 59 + ".b")
def test_any_stem_makes_a_name_that_git_takes_or_none(stem):
    if name := name_for(stem):
        assert subprocess.run(["git", "check-ref-format", f"refs/heads/gtd/{name}"]).returncode == 0
        assert name_for(name) == name
        assert name[0] != "-"


@pytest.mark.parametrize(
    ("stem", "name"), [("Fix the login!", "Fix-the-login"), ("v1.2", "v1.2"), ("cafe\u0301", "café"), ("...", "")]
)
def test_names_stay_close_to_the_stem(stem, name):
    assert name_for(stem) == name


def test_a_mistake_in_any_sketch_or_option_makes_no_job(fleet, repo, home):
    fleet.run("--once", taken=":")
    repo.git("branch", "gtd/mine")
    repo.write({"../x/Good.txt": "Other.\n", "../x/taken.md": "Other.\n", "../x/mine.md": "x", "../x/blank.md": " \n"})
    before = fleet.everything()
    mistakes = {
        "../x/Good.txt": "would both make",
        "../x/taken.md": "with another sketch",
        "../x/mine.md": "gtd/mine is in the way",
        "../x/blank.md": "is empty",
        "--entry=nowhere": "nowhere",
        "--agent=nobody": "nobody",
        "--max-total-cost=inf": "not a number",
        "--max-total-cost=nan": "not a number",
        "--jobs=0": "not a number from 1 up",
        "--takeover-after=86401": "not a number from 2 to 86400",
    }
    for argument, cause in mistakes.items():
        assert cause in fleet.run(argument, good=":", status=1).stderr
    assert "no job 'mine'" in fleet("remove", "--force", "taken", "mine", status=1).stderr
    assert fleet.everything() == before


def test_outside_a_repository_there_is_a_message(fleet, home):
    assert "not in a git repository" in fleet("status", cwd=home, status=1).stderr


@pytest.mark.parametrize("command", [[], *([info.callback.__name__] for info in app.registered_commands)])
def test_every_help_has_an_example_and_no_types_or_formulas(command):
    text = CliRunner().invoke(app, [*command, "--help"]).output
    assert " ".join(["  gtd-fleet", *command]) in text
    assert not set(text) & set("<>{}")


def test_version_and_completion_of_job_names(fleet):
    assert fleet("--version").stdout == f"{gtd.__version__}\n"
    fleet.run("--once", export=":")
    asking = {"_GTD_FLEET_COMPLETE": "complete_bash", "COMP_WORDS": "gtd-fleet merge ex", "COMP_CWORD": "2"}
    assert fleet.repo.run("gtd-fleet", env=asking).stdout.split() == ["export"]


@pytest.mark.parametrize("command", ["run", "worker"])
def test_without_the_extra_temporal_says_how_to_install_it(fleet, repo, command):
    program = "import sys; sys.modules['temporalio'] = None; from gtd_drivers.cli.fleet import main; sys.exit(main())"
    result = repo.run(sys.executable, "-c", program, command, "--temporal", "127.0.0.1:1")
    assert result.returncode == 1
    assert "pip install '/path/to/gtd[temporal]'" in result.stderr
