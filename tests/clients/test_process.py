"""A whole process through `gtd-loop` and a real client, under the default permissions."""

import json
import re
from decimal import Decimal

import pytest

from tests.clients.clients import only
from tests.clients.model import Tool

pytestmark = pytest.mark.full

PROJECT = {
    ".gitignore": "__pycache__/\n.pytest_cache/\n",
    "pyproject.toml": "[tool.pytest.ini_options]\n",
    "tests/test_nothing.py": "def test_nothing():\n    pass\n",
}
TEST = "from total import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n"
MESSAGE = "feat: add total"


def texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts(item)


class Colleague:
    """Plays the model: for each prompt it runs every command that the prompt names, and does what it asks."""

    def __init__(self, client):
        self.client, self.states, self.commands, self.prompt = client, [], [], ""
        self.work = {
            "design.triage": lambda: [self.write("REQUIREMENTS.md", "# Total\n\n## Concerns\n\n1. Sum a list.\n")],
            "architecture.author": lambda: [
                self.write("ARCHITECTURE.md", "# Total\n\nOne function.\n"),
                self.delete("REQUIREMENTS.md"),
            ],
            "architecture.decompose": lambda: [
                client.shell("mkdir -p .gtd/packages"),
                self.write("packages/01-total.md", "# Total\n\n## Acceptance criteria\n\n- It sums.\n"),
                self.delete("ARCHITECTURE.md"),
            ],
            "packages.item.building": lambda: [
                client.write("tests/test_total.py", TEST),
                client.write("total.py", "total = max\n"),
            ],
            "packages.item.fix-suite": lambda: self.rewrite("total = sum\n"),
            "packages.item.spec.review": lambda: (
                [] if "packages.item.fix-spec" in self.states else [self.write("SPEC_FEEDBACK.md", "Document it.\n")]
            ),
            "packages.item.fix-spec": lambda: [
                *self.rewrite("total = sum  # Adds.\n"),
                self.delete("SPEC_FEEDBACK.md"),
            ],
            "build.review.reviewing": lambda: [self.write("REVIEW.md", self.review())],
            "build.review.collecting": lambda: [self.write("REPLY.md", "> Looks good.\n\nThank you.\n")],
            "build.squashing": lambda: [self.write("COMMIT_MSG.md", f"{MESSAGE}\n")],
        }

    def __call__(self, request):
        self.prompt = [text for text in texts(request) if "gtd records your turn" in text][-1]
        self.states.append(self.client.repo.state)
        task = self.prompt.partition("If you need to run the test command")[0]
        named = re.findall(r"`(git [^`]*|[^`]*pytest|bash \S*tests.sh)`", task)
        self.commands += named
        first, *rest = [*self.work[self.states[-1]](), *map(self.client.shell, named), "done", self]
        self.client.model.will(*rest)
        return first

    def write(self, name, text):
        return self.client.write(f".gtd/{name}", text)

    def delete(self, name):
        assert f"`.gtd/{name}`" in self.prompt
        return self.client.shell(f"rm .gtd/{name}")

    def rewrite(self, text):
        return [Tool("Read", {"file_path": "total.py"}), self.client.write("total.py", text)]

    def review(self):
        head = re.search(r"# Review: .*?-->", self.prompt, re.DOTALL)[0]
        return f"{head}\n\n## Total\n\n- [ ] ./total.py#1 — sums\n- [ ] ./tests/test_total.py#1 — tests it\n"


class QuickColleague(Colleague):
    """Takes every shortcut."""

    def __init__(self, client):
        super().__init__(client)
        self.work = {
            "design.triage": lambda: [self.write("ARCHITECTURE.md", "# Total\n\n## Package: Total\n\nIt sums.\n")],
            "packages.item.building": lambda: [
                client.write("tests/test_total.py", TEST),
                client.write("total.py", "total = sum\n"),
            ],
            "packages.item.spec.review": lambda: [
                self.write("REVIEW.md", self.review()),
                self.write("COMMIT_MSG.md", f"{MESSAGE}\n"),
            ],
        }


@only("codex", "gemini", "opencode", "gemini-acp")
def test_three_turns_take_a_sketch_to_its_commit_and_no_tool_fails(client):
    repo, colleague = client.repo, QuickColleague(client)
    repo.commit("project", PROJECT | {".gtdrc": json.dumps({"loop": {"agents": {client.name: client.config}}})})
    client.model.will(colleague)

    planning = repo.run("gtd-loop", "--headless", "Add a function that totals a list.")
    assert repo.state == "build.review.await-review", planning.stdout
    repo.write({".gtd/REVIEW.md": repo.read(".gtd/REVIEW.md").replace("[ ]", "[x]")})
    closing = repo.run("gtd-loop", "--headless")

    assert (closing.returncode, repo.subjects()) == (0, [MESSAGE, "project", "initial"])
    assert colleague.states == list(colleague.work)
    events = [json.loads(line) for line in (planning.stdout + closing.stdout).split("\n")[:-1]]
    assert [event for event in events if event.get("failed")] == []
    assert set(colleague.commands) <= {event.get("detail") for event in events}
    turns = [event for event in events if event["type"] == "agent_end"]
    assert {turn["estimated"] for turn in turns} == {client.name != "opencode"}
    assert events[-1]["cost"] == pytest.approx(sum(turn["cost"] for turn in turns))


@only("claude")
def test_a_sketch_becomes_one_commit_and_no_tool_is_denied(client):
    repo, colleague, results = client.repo, Colleague(client), []
    repo.commit("project", PROJECT)
    client.model.will(colleague)

    def loop(*arguments):
        run = repo.run("gtd-loop", "--headless", *arguments)
        log = repo.read(".git/gtd-loop.log").split("\n")
        results.extend(event for line in log if line[:1] == "{" and (event := json.loads(line)).get("type") == "result")
        events = [json.loads(line) for line in run.stdout.split("\n")[:-1]]
        print(run.stdout, run.stderr)
        return run.returncode, events

    status, planning = loop("Add a function that totals a list.")
    assert (status, repo.state) == (2, "build.review.await-review")
    repo.write({".gtd/REVIEW.md": repo.read(".gtd/REVIEW.md").replace("[ ]", "[x]") + "\nLooks good.\n"})
    status, replying = loop()
    assert (status, repo.state) == (2, "build.review.await-review")
    repo.write({".gtd/REVIEW.md": repo.read(".gtd/REVIEW.md").replace("[ ]", "[x]")})
    status, closing = loop()

    assert (status, repo.subjects()) == (0, [MESSAGE, "project", "initial"])
    assert repo.files() == sorted([*PROJECT, "a.txt", "tests/test_total.py", "total.py"])
    assert repo.git("status", "--porcelain") == ""
    assert set(colleague.states) == set(colleague.work)
    assert [result["permission_denials"] for result in results] == [[]] * len(colleague.states)
    # The one tool that fails is the first run of the tests, which are red.
    failed = [
        event for event in planning + replying + closing if event["type"] == "tool_execution_end" and event["failed"]
    ]
    assert len(failed) == 1
    assert sum(not command.startswith("git") for command in colleague.commands) == 4
    # The last result of each conversation holds its running total.
    totals = {result["session_id"]: result["total_cost_usd"] for result in results}
    assert len(totals) < len(results)
    assert Decimal(str(closing[-1]["cost"])) == round(Decimal(sum(totals.values())), 8)
