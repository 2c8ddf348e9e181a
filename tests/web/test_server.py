import json
import shlex
import shutil
from decimal import Decimal
from http.client import HTTPConnection

import pytest

import gtd
from tests.support.repo import Repo, write_executable
from tests.support.small import SMALL, play


def request(server, path, method="GET", hosts=None):
    connection = HTTPConnection(*server.server_address)
    connection.putrequest(method, path, skip_host=hosts is not None)
    for host in hosts or ():
        connection.putheader("Host", host)
    connection.endheaders()
    with connection.getresponse() as response:
        response.text = response.read().decode()
    connection.close()
    return response


def get(server, name, query=""):
    response = request(server, f"/{name}.json?{query}")
    assert response.status == 200, response.text
    return json.loads(response.text)


def test_it_listens_on_loopback_and_answers_only_to_its_own_names(home, serve):
    server = serve(home)
    assert server.socket.getsockname()[0] == "127.0.0.1"
    for host in ("localhost:8000", "LOCALHOST", "127.0.0.1:1"):
        assert request(server, "/", hosts=[host]).status == 200
    for hosts in (["other.test"], ["localhost.other.test:80"], ["127.0.0.1@other.test"], ["localhost", "a.test"], []):
        assert request(server, "/now.json", hosts=hosts).status == 403


def test_it_takes_only_get_and_serves_only_the_page(small, serve):
    server = serve(small.path)
    for method in ("POST", "PUT", "PATCH", "DELETE", "OPTIONS", "HEAD"):
        assert request(server, "/now.json", method).status == 405
    for path in ("/a.txt", "/../server.py", "/%2e%2e/server.py", "/static/page.js", "/.git/HEAD"):
        assert request(server, path).status == 404
    page = request(server, "/")
    assert page.getheader("Content-Type") == "text/html; charset=utf-8"
    assert page.getheader("Content-Security-Policy").startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in page.getheader("Content-Security-Policy")


def test_it_tells_what_is_pending_where_that_leads_and_what_was_spent(small, serve):
    server = serve(small.path)
    play(small, "work.building")
    small.land({"b.txt": "b\n"}, gtd.Usage(Decimal("0.10"), gtd.Tokens(900, 40), "coder"))
    small.write({".gtd/RED.md": "red\n", "stray.txt": ""})

    status = get(server, "now")["status"]
    assert (status["state"], status["target"], status["branch"]) == ("work.checking", "work.building", "trunk")
    assert [(file["path"], file["unmatched"]) for file in status["files"]] == [
        (".gtd/RED.md", False),
        ("stray.txt", True),
    ]
    history = get(server, "history")
    assert [(turn["source"], turn["cost"]) for turn in history["turns"]] == [("idle", None), ("work.building", "0.1")]
    assert history["models"] == [{"model": "coder", "cost": "0.1", "tokens": {"input": 900, "output": 40}}]


def test_long_lists_of_files_are_cut_and_counted(small, serve):
    small.write({f"many/{number}": "" for number in range(60)})
    status = get(serve(small.path), "now")["status"]
    assert (len(status["files"]), status["fileCount"]) == (50, 60)


def test_history_and_layouts_are_not_worked_out_again_while_the_tip_rests(small, home, serve):
    play(small, "work.building")
    calls = home / "calls"
    spy = f'echo "$1" >>{shlex.quote(str(calls))}; exec {shlex.quote(shutil.which("git"))} "$@"'
    write_executable(home / "bin/git", spy)
    server = serve(small.path)
    first = get(server, "now")
    request(server, "/diagram.svg?unfold=work")

    calls.write_text("")
    small.write({"b.txt": "b\n"})
    assert get(server, "now")["history"] == first["history"]
    assert "diff-tree" not in calls.read_text()

    small.land()
    calls.write_text("")
    assert get(server, "now")["history"] != first["history"]
    assert "diff-tree" in calls.read_text()
    assert 'data-name="work.stuck"' in request(server, "/diagram.svg?unfold=work").text
    assert server.watcher.drawing.diagram.cache_info().misses == 1


def test_a_process_that_came_and_went_unseen_is_found(small, serve):
    server = serve(small.path)
    get(server, "now")
    play(small, "work.building")
    small.apply(small.engine.abandon())
    get(server, "now", "afresh=1")
    history = get(server, "history")
    assert (history["underWay"], len(history["turns"])) == (False, 1)


@pytest.mark.parametrize(
    ("config", "cause"),
    [("workflow: [", ".gtdrc.yaml"), (SMALL.replace("building", "making"), "which this workflow does not have")],
    ids=["broken", "stranded"],
)
def test_a_fault_in_mid_run_is_reported_until_it_is_mended(small, serve, config, cause):
    server = serve(small.path)
    play(small, "work.building")
    before = get(server, "now")
    small.write({".gtdrc.yaml": config})
    during = get(server, "now")
    assert cause in during["problem"]["message"]
    assert during["status"] is None
    assert get(server, "workflow")["initial"] == "idle"
    small.write({".gtdrc.yaml": SMALL})
    assert get(server, "now") == before


def test_an_interrupted_process_says_how_to_go_on(small, serve):
    play(small, "work.building")
    small.commit("Something else", {"c.txt": "c\n"})
    status = get(serve(small.path), "now")["status"]
    assert status["interrupted"]
    assert "gtd resume" in status["refusal"]["hint"]


def test_it_follows_a_directory_into_being_a_repository(home, env, serve):
    (directory := home / "new").mkdir()
    server, repo = serve(directory), Repo(directory, env)
    outside = get(server, "now")
    assert (outside["status"], outside["problem"]) == (None, None)
    assert get(server, "workflow")["initial"] == "idle"
    repo.git("init", "-q")
    assert "no commit yet" in get(server, "now")["problem"]["message"]
    repo.commit("initial")
    assert get(server, "now")["status"]["state"] == "idle"


def test_looking_writes_nothing_and_gives_away_no_override(small, serve):
    play(small, "gate")

    def files():
        return {path: path.read_bytes() for path in small.path.rglob("*") if path.is_file()}

    before = files()
    server = serve(small.path / ".gtd", small.env | {"GTD_GREETING": "s3cret", "GTD_API_KEY": "s3cret"})
    now, workflow, history = (get(server, name) for name in ("now", "workflow", "history"))
    assert (now["project"], now["status"]["state"]) == ("project", "gate")
    assert "s3cret" not in json.dumps([now, workflow, history])
    assert files() == before
