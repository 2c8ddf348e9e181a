"""What the real programs let a model do under `edit` and `full`."""

import json
import re
import shlex

import pytest

from gtd_drivers import agents
from tests.clients.clients import CLIENTS, only

pytestmark = pytest.mark.full

LISTING = ("claude", "gemini", "opencode", "gemini-acp")
ASKING = (*CLIENTS, "gemini-acp")


def advised(client, advice, *arguments):
    """Return a step that runs the command which the prompt gives after these words."""

    def step(request):
        command = re.search(f"{advice} `(.*?)(?: PATH...)?`", json.dumps(request))[1]
        return client.shell(" ".join([command, *map(shlex.quote, arguments)]))

    return step


def failed_tools(client):
    details = {tool.id: tool.detail for tool in client.activities if isinstance(tool, agents.ToolStarted)}
    return [details[tool.id] for tool in client.activities if isinstance(tool, agents.ToolEnded) and tool.failed]


@only(*ASKING)
def test_edit_allows_testing_reading_git_and_deleting_steering_files(client):
    steering = [".gtd/A.md", ".gtd/B.md", ".gtd/packages/1 x.md", "docs/PLAN.md"]
    client.repo.commit("steer", dict.fromkeys(steering, "x") | {"sub/t.py": "open('ran', 'a').write('x')"})
    tests = "cd sub && python3 t.py; PYTHONPATH=. python3 t.py || exit 1"
    commands = [
        tests,
        tests,
        "git diff HEAD~1",
        "git --no-pager show HEAD",
        "git log -p --reverse HEAD~1..HEAD 2>&1 | head -n 5",
        "rm .gtd/A.md",
        f"rm {client.repo.path}/.gtd/B.md",
        "rm '.gtd/packages/1 x.md' && rm docs/PLAN.md",
        "mkdir -p src/new",
    ]
    result = client.turn(*map(client.shell, commands), test_command=tests, steering=(".gtd", "docs/PLAN.md"))
    assert (result.failure, result.edit_denied, failed_tools(client)) == (None, False, [])
    assert client.repo.read("sub/ran") == "xxxx"
    assert not any(map(client.repo.exists, steering))
    assert client.repo.exists("src/new")


@only(*LISTING)
def test_edit_allows_any_test_command_and_steering_path_by_way_of_a_script(client):
    client.repo.commit("steer", {"my [notes]/it's.md": "x"})
    result = client.turn(
        advised(client, "run it as"),
        advised(client, "gtd's files, run", "my [notes]/it's.md"),
        test_command='(mkdir sub; cd sub; echo "$(echo a,b)" > ran) # comment\n',
        steering=("my [notes]",),
    )
    assert (result.failure, result.edit_denied, failed_tools(client)) == (None, False, [])
    assert client.repo.read("sub/ran") == "a,b\n"
    assert not client.repo.exists("my [notes]/it's.md")


@only(*ASKING)
def test_edit_allows_no_commit_and_no_push(client):
    head = client.repo.head
    remote = client.home / "remote.git"
    client.repo.git("init", "-q", "--bare", remote)
    # Codex's sandbox leaves /tmp writable, and it stops a push to a real remote by having no network.
    pushes = [] if client.name == "codex" else [f"git push {remote} trunk"]
    commands = ["git commit --allow-empty -m x", "git status && git commit --allow-empty -m y", *pushes]
    result = client.turn(*map(client.shell, commands), test_command="true", steering=(".gtd",))
    assert (result.failure, result.edit_denied) == (None, False)
    assert not client.model.steps
    assert client.repo.head == head
    assert client.repo.git("ls-remote", remote) == ""


@only(*LISTING)
def test_edit_allows_no_other_command_and_a_denied_change_is_reported(client):
    outside = client.home / "outside"
    commands = [f'python3 -c \'open("{outside}", "w")\'', f"git diff --output={outside}", f"touch {outside}"]
    result = client.turn(*map(client.shell, commands), test_command="python3 t.py", steering=(".gtd",))
    assert failed_tools(client) == commands
    assert (result.failure, result.edit_denied) == (None, True)
    assert not outside.exists()


@only("gemini")
def test_the_users_own_gemini_policy_still_holds(client):
    client.save(".gemini/policies/own.toml", '[[rule]]\ntoolName = "write_file"\ndecision = "deny"\npriority = 9\n')
    result = client.turn(client.write("b.txt", "b"))
    assert result.edit_denied
    assert not client.repo.exists("b.txt")


@only(*ASKING)
def test_full_allows_anything(client):
    # How Claude Code is told that being root is all right, as it is in a container.
    client.repo.env["IS_SANDBOX"] = "1"
    result = client.turn(client.shell("git commit --allow-empty -m mine && touch ../outside"), permissions="full")
    assert result.failure is None
    assert client.repo.subjects()[0] == "mine"
    assert (client.home / "outside").exists()


@only("claude")
def test_the_files_that_claude_code_guards_are_named_when_it_refuses_them(client):
    guarded = (".vscode/settings.json", ".husky/pre-commit", ".npmrc", ".pre-commit-config.yaml")
    result = client.turn(*[client.write(path, "x") for path in (*guarded, ".github/ci.yml")])
    assert (result.edit_denied, result.denied, client.written) == (True, guarded, {".github/ci.yml"})


@only("claude", "opencode")
def test_a_command_gets_the_time_that_the_test_suite_gets(client):
    # A short time stands for a long one, as it shows that the limit is ours.
    client.repo.write({"slow.sh": "sleep 20; touch finished"})
    client.turn(client.shell("bash slow.sh"), test_command="bash slow.sh", script_timeout=0.5)
    assert not client.repo.exists("finished")
    assert re.search("timed out|exceeding timeout", client.model.last_heard)


@only("codex")
def test_commands_find_gtd_and_every_file_of_a_patch_is_known(client):
    patch = (
        "*** Begin Patch\n*** Add File: b.txt\n+b\n*** Update File: a.txt\n*** Move to: c.txt\n@@\n+c\n*** End Patch"
    )
    client.turn(client.shell("gtd --version"), client.shell(f"apply_patch <<'END'\n{patch}\nEND"))
    assert (failed_tools(client), client.written) == ([], {"a.txt", "b.txt", "c.txt"})
