"""What holds for every page of the manual. A page's own examples are tested beside the code that they use."""

import re
from pathlib import Path

import pytest

from tests.support.player import play_until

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
    steps = re.search(r"```bash\n(.*?)```", (ROOT / "docs/protocol.md").read_text(), re.DOTALL)[1]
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
