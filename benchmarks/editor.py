"""How long `gtd lsp` takes from a keystroke in a 5,000-line review to its diagnostics."""

import asyncio
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types
from markdown_it import MarkdownIt
from pytest_lsp import make_test_lsp_client

from benchmarks.timing import Bench, Row, milliseconds
from tests.support.repo import Repo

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


def rows(bench: Bench) -> Iterator[Row]:
    lines = long_review()
    wait = statistics.median(asyncio.run(_type(bench.repo(), lines)))
    parser, text = MarkdownIt("commonmark"), "\n".join(lines)
    blocks = bench.times({"blocks": lambda: parser.block.parse(text, parser, {}, [])})["blocks"]
    work = f"`gtd lsp`, keystroke to diagnostics, {LINES:,} lines"
    yield Row(work, wait / blocks, "markdown-it's block parse", None, milliseconds(wait, blocks))
    yield Row("the same", wait / TARGET_SECONDS, "100 ms", 1)


async def _type(repo: Repo, lines: list[str]) -> list[float]:
    root = repo.path
    client = make_test_lsp_client()
    await client.start_io(str(Path(sys.executable).with_name("gtd")), "lsp", env=repo.env)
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
        await client.stop()
