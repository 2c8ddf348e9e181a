import json

import pytest


@pytest.fixture
def declare(repo):
    """Commit a workflow that has these states beside `idle`, and enter the first; states are a person's gates."""

    def complete(state):
        content = {} if state.keys() & {"prompt", "script"} else {"message": "Go on."}
        return state if "machine" in state else {"actor": "human", **content, **state}

    def declare(states, files=None, machines=None, **top):
        first = next(iter(states))
        machines = {"main": {"idle": {"on": {"* **": first}}, **states}, **(machines or {})}
        machines = {
            name: {"entry": next(iter(own)), "states": {local: complete(state) for local, state in own.items()}}
            for name, own in machines.items()
        }
        workflow = {"entry": {"default": "main"}, "machines": machines, **top}
        repo.commit("configure", {".gtdrc.json": json.dumps({"workflow": workflow}), **(files or {})})
        repo.land({".gtd/sketch.md": "Begin.\n"})

    return declare
