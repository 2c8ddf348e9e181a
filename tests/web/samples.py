"""Workflows and histories that are hard on the page."""

import json

HOSTILE = '<b>\\N &amp; "q" \'</text><img src=x>'


def config(machines, **top):
    workflow = {"entry": {"default": "main"}, "machines": machines}
    return {".gtdrc.json": json.dumps({"workflow": workflow, **top}, ensure_ascii=False)}


def hostile(text=HOSTILE):
    """Every free text is this one, and the names mean something to DOT or to JavaScript."""
    state = {"actor": "human", "label": text, "message": text}
    edge = {"action": text, "describe": text}
    states = {
        "node": {**state, "on": {"* **": {**edge, "to": "__proto__"}}},
        "__proto__": {**state, "on": {"A <i>&lt;": "node", "* **": {**edge, "to": "__proto__"}}},
    }
    return config({"main": {"entry": "node", "states": states}})


def tangle(count):
    """A chain of states, each of which also leads to a distant one."""
    states = {
        f"s{index}": {
            "actor": "human",
            "message": "Go on.",
            "on": {"A jump": f"s{index * 77 % count}", "* **": f"s{index % (count - 1) + 1}"},
        }
        for index in range(count)
    }
    return config({"main": {"entry": "s0", "states": states}})


def walk(repo, turns, states):
    """Put turns along a tangle's chain on the branch, each costing 0.01."""
    stream, source = [], 0
    for index in range(turns):
        target = source % (states - 1) + 1
        message = f"gtd(human): s{source} → s{target}\n\nGtd-Cost: 0.01 tiny\n"
        stream.append(
            f"commit refs/heads/trunk\ncommitter Test <test@example.invalid> {1_800_000_000 + index} +0000\n"
            f"data {len(message.encode())}\n{message}" + ("" if index else f"from {repo.head}\n")
        )
        source = target
    repo.git("fast-import", "--quiet", stdin="\n".join(stream))
