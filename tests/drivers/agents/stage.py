"""Scripted executables in place of the clients, which replay events in the shapes that the real ones print."""

import json
from typing import NamedTuple

import anyio

import gtd
from gtd_drivers import agents
from tests.support.repo import write_executable

SESSION = "5f0c1a52-7d3e-5b7a-9c11-2f6a8e4d9b30"
PLAYER = """
for call in "$HOME"/calls/*; do [ -e "$call/argv" ] || break; done
[ ! -e "$call/argv" ] || exit 99
printf '%s\\0' "$@" >"$call/argv"
cat >"$call/stdin"
cat "$call/stdout"
. "$call/then"
"""


def setting(value, origin=".gtdrc:1"):
    """Return a config value in which everything under a key has that key for its line."""
    if isinstance(value, dict):
        return gtd.Setting({key: setting(item, f".gtdrc:{key}") for key, item in value.items()}, origin)
    return gtd.Setting(tuple(setting(item, origin) for item in value) if isinstance(value, list) else value, origin)


class Call(NamedTuple):
    argv: list
    stdin: str

    def after(self, flag):
        return self.argv[self.argv.index(flag) + 1]


class Stage:
    """A worktree in which each expected call of a client plays its part; `activities` are those of the last run."""

    def __init__(self, home, env):
        self.home, self.env, self.worktree = home, env, home / "project"
        self.git_dir = self.worktree / ".git"
        self.git_dir.mkdir(parents=True)
        self._parts = []

    def install(self, *names):
        for name in names:
            write_executable(self.home / "bin" / name, PLAYER)

    def expect(self, *events, then=""):
        """Have the next call print these events, and then run some bash."""
        part = self.home / "calls" / f"{len(self._parts):02}"
        part.mkdir(parents=True)
        lines = [event if isinstance(event, str) else json.dumps(event, ensure_ascii=False) for event in events]
        (part / "stdout").write_text("\n".join(lines) + "\n" * bool(lines))
        (part / "then").write_text(then)
        self._parts.append(part)

    @property
    def calls(self):
        made = [part for part in self._parts if (part / "argv").exists()]
        return [Call((part / "argv").read_text().split("\0")[:-1], (part / "stdin").read_text()) for part in made]

    def task(self, prompt="Go on.", resume=False, **terms):
        self.activities, self.log = [], bytearray()
        usual = {"report": self.activities.append, "log": self.log.extend}
        usual |= {"session": gtd.Session(SESSION, resume), "worktree": self.worktree, "git_dir": self.git_dir}
        return agents.Task(prompt, env=self.env, **usual | terms)

    def run(self, agent, **terms):
        if not isinstance(agent, agents.Bash):
            self.install(agent.argv[0])
        return anyio.run(agent.run, self.task(**terms))

    @property
    def shown(self):
        return [activity for activity in self.activities if not isinstance(activity, agents.Spent)]
