"""How long `gtd lsp` takes from a keystroke in a 5,000-line review to its diagnostics."""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

from lsprotocol import types
from markdown_it import MarkdownIt
from pytest_lsp import make_test_lsp_client

LINES = 5000
KEYSTROKES = 30
TARGET_SECONDS = 0.1


def long_review() -> list[str]:
    """Return the lines of a review in chunks of 20 pointers, every fifth with a note that wraps."""
    lines = ["# Review: 1a2b3c4", "", "<!-- base: 5d6e7f8 -->"]
    for number in range(LINES):
        if number % 20 == 0:
            lines += ["", f"## Package {number // 20}", ""]
        lines.append(f"- [{' x'[number % 2]}] ./src/module_{number}.py#{number + 1} — reads `config` once")
        if number % 5 == 0:
            lines.append("  and keeps the result for as long as the file stays the same")
    return lines[:LINES]


def measure() -> dict[str, float]:
    """Return seconds: the server's median and best, and markdown-it's best for the blocks of the same text."""
    lines = long_review()
    with tempfile.TemporaryDirectory() as directory:
        waits = asyncio.run(_type(Path(directory).resolve(), lines))
    parser, text = MarkdownIt("commonmark"), "\n".join(lines)
    yardstick = min(timeit.repeat(lambda: parser.block.parse(text, parser, {}, []), number=1, repeat=5))
    return {"diagnostics": statistics.median(waits), "diagnostics_best": min(waits), "markdown_it_blocks": yardstick}


async def _type(root: Path, lines: list[str]) -> list[float]:
    env = {"HOME": str(root), "PATH": os.environ["PATH"]}
    git = ["git", "-C", str(root), "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
    for arguments in (["init", "-q"], ["commit", "-q", "--allow-empty", "-m", "Start"]):
        await asyncio.to_thread(subprocess.run, git + arguments, env=env, check=True)
    client = make_test_lsp_client()
    await client.start_io(str(Path(sys.executable).with_name("gtd")), "lsp", env=env)
    try:
        await client.initialize_session(types.InitializeParams(types.ClientCapabilities(), root_uri=root.as_uri()))
        uri = (root / ".gtd/REVIEW.md").as_uri()
        client.text_document_did_open(types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "markdown", 0, "")))
        await client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        waits = []
        for version in range(1, KEYSTROKES + 1):
            # A new text each time, so that no cache answers, and a fault that only a whole reading finds.
            change = types.TextDocumentContentChangeWholeDocument("\n".join([*lines[:-1], f"-[x] ./{version}"]))
            document = types.VersionedTextDocumentIdentifier(version=version, uri=uri)
            start = time.perf_counter()
            client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
            published = await client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
            waits.append(time.perf_counter() - start)
            if [found.range.start.line + 1 for found in published.diagnostics] != [LINES] or client.messages:
                raise RuntimeError(f"the server misread the review: {published.diagnostics} {client.messages}")
        return waits
    finally:
        await client.shutdown_session()
        await client.stop()  # type: ignore[no-untyped-call]


if __name__ == "__main__":
    figures = measure()
    for name, seconds in figures.items():
        print(f"{name:20}{seconds * 1000:7.1f} ms")
    sys.exit(figures["diagnostics"] >= TARGET_SECONDS)
