"""The recipes of docs/gates.md, as they are printed."""

import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from tests.drivers.driving import loop, tiny
from tests.support.player import AGENT_CMD, MESSAGE, REVIEW, TEST_COMMAND
from tests.support.repo import Repo, require, write_executable

MANUAL = Path(__file__).parents[2] / "docs" / "gates.md"


def block(language):
    return re.search(rf"(?s)```{language}\n(.*?)```", MANUAL.read_text())[1]


def test_the_phone_gets_a_notice(repo, home):
    require("jq")
    require("curl")
    (home / "bin/curl").symlink_to(shutil.which("curl"))
    (home / ".gtdrc").write_text(block("yaml"))
    posted = []

    class Phone(BaseHTTPRequestHandler):
        def do_POST(self):
            posted.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Phone) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        loop(tiny(repo), env={"PUSH_URL": f"http://127.0.0.1:{server.server_port}/topic"})
        server.shutdown()
    assert [text.split("\n")[:2] for text in posted] == [["trunk: gate", "Have a look."]]


def test_an_issue_becomes_a_pull_request_that_a_clone_can_sign_off(repo, home):
    require("jq")
    repo.git("init", "-q", "--bare", str(home / "forge"))
    repo.git("remote", "add", "origin", str(home / "forge"))
    write_executable(home / "bin/gh", f'{{ echo "$*"; cat; }} >{home}/request')
    script = write_executable(home / "bin/step", block("bash"))
    repo.env |= {"GTD_TESTCOMMAND": TEST_COMMAND, "GTD_LOOP_AGENT_CMD": AGENT_CMD, "AGENT_SHORT": "1"}
    done = repo.run(script, env={"ISSUE_NUMBER": "7", "ISSUE_TEXT": "--help `touch owned`\n$(touch owned)"})
    assert (done.returncode, repo.exists("owned")) == (0, False), done.stderr
    assert re.match(r"(?s)pr create --draft --head gtd/issue-7 .*- \[ \] \./built/001", (home / "request").read_text())

    repo.git("clone", "-q", "--branch", "gtd/issue-7", str(home / "forge"), str(home / "clone"))
    clone = Repo(home / "clone", repo.env)
    assert (clone.state, clone.exists("built")) == (REVIEW, True)
    clone.commit("Update REVIEW.md", {".gtd/REVIEW.md": clone.read(".gtd/REVIEW.md").replace("- [ ]", "- [x]")})
    assert clone.bash("gtd resume | bash && gtd-loop").returncode == 0
    assert clone.subjects() == [MESSAGE, "initial"]

    clone.git("switch", "-q", "--detach")
    failed = clone.run(script, env={"ISSUE_NUMBER": "8", "ISSUE_TEXT": "More.", "GTD_LOOP_AGENT_CMD": "false"})
    assert (failed.returncode, "failed" in failed.stderr, "issue-8" in clone.git("ls-remote")) == (1, True, False)
