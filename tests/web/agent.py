"""Stands in for Claude Code: at each visit to a state it makes the next move that `~/moves.json` has for it.

A move may have `say`, `files` to write, `hold` (the name of a file in HOME to wait for), `fail` and `cost`.
It always reports tokens, and dollars only with a `cost`.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path


def emit(kind, **fields):
    print(json.dumps({"type": kind, **fields}), flush=True)


def block(role, **fields):
    emit(role, message={"content": [fields]})


def write(name, text):
    block("assistant", type="tool_use", id=name, name="Write", input={"file_path": str(Path(name).absolute())})
    if text is None:
        Path(name).unlink(missing_ok=True)
    else:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    block("user", type="tool_result", tool_use_id=name)


def main():
    home = Path.home()
    state = subprocess.check_output(["git", "log", "-1", "--format=%s"], text=True).split()[-1]
    prompts = home / "prompts" / f"{Path.cwd().name}-{state}"
    prompts.mkdir(parents=True, exist_ok=True)
    visit = len(os.listdir(prompts))
    (prompts / str(visit)).write_text(sys.stdin.read())
    moves = json.loads((home / "moves.json").read_text())
    moves = moves.get(f"{Path.cwd().name}:{state}") or moves[state]
    move = moves[min(visit, len(moves) - 1)]

    emit("system", subtype="init", claude_code_version="2.0.0")
    if "say" in move:
        block("assistant", type="text", text=move["say"])
    for name, text in move.get("files", {}).items():
        write(name, text)
    while "hold" in move and not (home / move["hold"]).exists():
        time.sleep(0.05)
    model = "sonnet" if "cost" in move else "homemade"
    usage = {model: {"inputTokens": 41_000, "outputTokens": 2_000, "costUSD": move.get("cost")}}
    failed = {"is_error": "fail" in move, "result": move.get("fail", "Done.")}
    emit("result", subtype="success", modelUsage=usage, total_cost_usd=move.get("cost"), **failed)


if __name__ == "__main__":
    main()
