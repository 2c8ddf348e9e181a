"""The page, in Chromium: how soon a large review can be used, how soon an event shows, and what idling costs."""

import shlex
import shutil
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.timing import Bench, Row, command, milliseconds, seconds
from tests.support.repo import Repo, write_executable
from tests.support.small import SMALL, play
from tests.web.serving import Served

FILES = 2000
LINES = 50_000
EVENTS = 20
EVENT_SECONDS = 0.25
IDLE_SECONDS = 10

_FUNCTION = "def step_{0}(values):\n    total = sum(values) + {1}\n\n    return total * {0}\n\n"
_TALKER = """
until [ -e ~/go ]; do sleep 0.1; done
python -c 'import json, time
for _ in range({events}):
    use = dict(type="tool_use", id=str(_), name="Bash", input=dict(command=str(time.time())))
    print(json.dumps(dict(type="assistant", message=dict(content=[use]))), flush=True)
    time.sleep(0.31)'
sleep 600
"""
_HAS_LINES = "() => document.querySelector('.row')"
_STOPWATCH = """() => {
  window.delays = [];
  new MutationObserver((changes) => changes.flatMap((change) => [...change.addedNodes]).forEach((node) => {
    const measure = () => delays.push(Date.now() / 1000 - node.lastChild.textContent);
    if (node.matches?.(".tool")) requestAnimationFrame(measure);
  })).observe(document.body, { childList: true, subtree: true });
}"""


def rows(bench: Bench) -> Iterator[Row]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        many = {f"src/{number // 50}/{number}.py": 8 for number in range(FILES)}
        yield _review(bench, browser, f"{FILES:,} files", many)
        yield _review(bench, browser, f"one file of {LINES:,} lines", {"big.py": LINES // 5})
        yield _events(bench, browser)
        yield _idling(bench, browser)


def at_review(bench: Bench, functions: dict[str, int]) -> Repo:
    """Return a repository at a review, in which each file has that many functions and every one has changed."""

    def code(addend: int) -> dict[str, str]:
        return {path: "".join(_FUNCTION.format(n, addend) for n in range(count)) for path, count in functions.items()}

    repo = bench.repo()
    repo.commit("Start", {".gtdrc.yaml": SMALL} | code(1))
    play(repo, "work.building")
    repo.land(code(2))
    play(repo, "writing")
    pointers = "".join(f"- [ ] ./{path}#2 — adds two\n" for path in functions)
    repo.land({".gtd/REVIEW.md": f"# Review: x\n\n<!-- base: x -->\n\n## Add two\n\n{pointers}"})
    return repo


def _review(bench: Bench, browser: Browser, size: str, functions: dict[str, int]) -> Row:
    """Time a new page from its address to the first file's lines, by when every file is listed."""
    repo = at_review(bench, functions)
    gate = repo.engine.gate()
    diff = bench.times({"diff": command(repo, "git", "diff", gate.review.base, gate.tip)}, 3)["diff"]
    waits = []
    for _ in range(min(bench.rounds, 5)):
        with _opened(browser, repo, "gtd-loop", "--web") as (page, address):
            waits.append(seconds(lambda: (page.goto(address), page.wait_for_function(_HAS_LINES))))
    wait = statistics.median(waits)
    return Row(
        f"the page, a review of {size}", wait / (3 * diff + 1), "(3 × `git diff` + 1 s)", 1, milliseconds(wait, diff)
    )


def _events(bench: Bench, browser: Browser) -> Row:
    home = Path(bench.env["HOME"])
    write_executable(home / "bin/claude", _TALKER.format(events=EVENTS))
    with _opened(browser, bench.repo(), "gtd-loop", "--web", "--agent=claude", "--quick", "Talk.") as (page, address):
        page.goto(address)
        page.get_by_role("log").wait_for()
        page.evaluate(_STOPWATCH)
        (home / "go").touch()
        page.wait_for_function(f"() => delays.length === {EVENTS}")
        delays = page.evaluate("delays")
    detail = f"median / slowest: {milliseconds(statistics.median(delays), max(delays))}"
    return Row("the page, from an agent's output to the screen", max(delays) / EVENT_SECONDS, "250 ms", 1, detail)


def _idling(bench: Bench, browser: Browser) -> Row:
    repo, home = at_review(bench, {"a.py": 1}), Path(bench.env["HOME"])
    calls = home / "calls"
    write_executable(home / "bin/git", f'echo >>{shlex.quote(str(calls))}; exec {shutil.which("git")} "$@"')
    with _opened(browser, repo, "gtd-loop", "--web") as (page, address):
        page.goto(address)
        page.locator(".row").first.wait_for()
        calls.write_text("")
        time.sleep(IDLE_SECONDS)
        return Row(f"the page, idle for {IDLE_SECONDS} s", len(calls.read_text()), "one git process", 0)


@contextmanager
def _opened(browser: Browser, repo: Repo, *argv: str) -> Iterator[tuple[Page, str]]:
    served = Served(repo, *argv, "--no-open", env={"GTD_LOOP_AGENT_CMD": "true"} if "--quick" not in argv else {})
    try:
        # The run that finds the gate is not the page's work.
        while "--quick" not in argv and not any("Waiting for you on the page" in line for line in served.printed):
            time.sleep(0.05)
        with browser.new_page() as page:
            yield page, served.address
    finally:
        served.stop()
