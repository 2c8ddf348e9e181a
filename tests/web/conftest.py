import re
import shutil

import pytest

from tests.support.repo import lacking
from tests.support.small import SMALL
from tests.web.serving import PATIENCE, Served


@pytest.fixture
def small(repo):
    repo.commit("configure", {".gtdrc.yaml": SMALL})
    return repo


@pytest.fixture
def serve():
    """Return a function that runs one of the commands that serve the page, for the length of the test."""
    started = []

    def start(repo, *argv, **options):
        started.append(served := Served(repo, *(argv or ("gtd", "visualize", "--no-open")), **options))
        return served

    yield start
    for served in started:
        assert "Traceback" not in served.stop()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE * 1000)
    executable = shutil.which("chromium") or shutil.which("chromium-browser") or lacking("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def visit(browser):
    """Open a served page. No test may see an error in a script, a breach of the policy or a foreign request."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    context.set_default_timeout(PATIENCE * 1000)
    faults = []

    def start(served, route=None):
        page = context.new_page()
        page.served = served
        page.on("pageerror", faults.append)
        page.on("console", lambda entry: re.search("Security Policy|TypeError", entry.text) and faults.append(entry))
        page.on("request", lambda request: page.served.host in request.url or faults.append(request.url))
        page.goto(served.address)
        if route:
            page.wait_for_url(f"http://{served.host}/")
            page.goto(f"http://{served.host}/#{route}")
        return page

    yield start
    context.close()
    assert faults == []
