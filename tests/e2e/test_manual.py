"""What holds for every page of the manual. A page's own examples are tested beside the code that they use."""

import re
from pathlib import Path

import pytest

import gtd_drivers
from tests.support.player import AGENT_CMD, MESSAGE, play_until
from tests.support.repo import Repo, write_executable

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```$", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"{page.relative_to(ROOT)})" not in readme] == []


def test_the_steps_by_hand_end_where_they_say(repo):
    steps = examples("protocol.md", "bash")[0]
    result = repo.bash(f"set -euo pipefail\n{steps}")
    assert result.returncode == 0, result.stderr
    assert steps.rpartition("# ")[2] in result.stdout


@pytest.mark.parametrize("command", ["next", "status", "log", "validate", "land", "abandon"])
def test_the_protocol_lists_the_keys_that_a_command_prints(repo, command):
    play_until(repo, "design.triage")
    table = (ROOT / "docs/protocol.md").read_text().partition("## JSON")[2]
    row = re.search(rf"(?m)^\| `{command}` \| (.*)", table)[1]
    listed = dict(re.findall(r"`(\w+)(\??)`", re.sub(r"\(.*?\)", "", row)))
    assert {key for key, optional in listed.items() if not optional} <= set(repo.json(command)) <= set(listed)


def examples(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (ROOT / "docs" / page).read_text())


def test_the_example_of_an_answers_file_loads(tmp_path):
    (tmp_path / "answers.json").write_text(examples("loop.md", "json")[0])
    assert gtd_drivers.Answers.load(tmp_path / "answers.json").strategy == "first_option"


@pytest.mark.full
def test_the_fleets_first_example_ends_in_a_merged_commit(repo, home):
    shop = Repo.create(home / "shop", repo.env | {"GTD_LOOP_AGENT_CMD": AGENT_CMD, "GTD_TESTCOMMAND": "true"})
    shop.commit("plan", {"tasks/typo.md": "Fix the typo.\n"})
    editor = write_executable(home / "bin/tick", """echo "$(sed 's/\\[ \\]/[x]/' "$1")" >"$1" """)
    result = shop.bash(f"set -e\n{examples('fleet.md', 'bash')[0]}", env={"EDITOR": str(editor)})
    assert result.returncode == 0, result.stderr
    assert (shop.subjects()[0], shop.git("branch", "--list", "gtd/*")) == (MESSAGE, "")
