"""Who may see the project, and who may act on it."""

import re

import psutil
import pytest

from tests.support.repo import Repo, private_env, write_executable
from tests.support.small import SMALL, play
from tests.web.serving import Served

READINGS = ("updates", "files", "lines", "history", "turn", "workflow", "diagram")
WEB = ("gtd-loop", "--web", "--no-open")
IDLE_AGENT = {"GTD_LOOP_AGENT_CMD": "true"}


@pytest.fixture(scope="module")
def review(tmp_path_factory, tools):
    """A loop that waits at a review. No test may change anything there."""
    home = tmp_path_factory.mktemp("home")
    repo = Repo.create(home / "project", private_env(home, tools))
    repo.commit("configure", {".gtdrc.yaml": SMALL})
    play(repo, "gate")
    served = Served(repo, *WEB, env=IDLE_AGENT)
    served.shown, served.repo = served.gate("review"), repo
    yield served
    assert "Traceback" not in served.stop()


@pytest.fixture
def unchanged(review):
    yield review
    gate = review.repo.engine.gate()
    assert {"tip": gate.tip, "stamp": gate.stamp} == review.shown


def test_it_listens_on_loopback_alone(review):
    process = psutil.Process(review.process.pid)
    sockets = process.net_connections() if psutil.version_info >= (6,) else process.connections()
    assert {each.laddr for each in sockets if each.status == "LISTEN"} == {("127.0.0.1", review.port)}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": None}, 401),
        ({"Authorization": "Bearer "}, 401),
        ({"Authorization": "Bearer wröng"}, 401),
        ({"Host": "other.test"}, 403),
        ({"Host": "other.test", "Origin": "http://other.test"}, 403),
        ({"Host": "127.0.0.1:1", "Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": None}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Content_Type": "text/plain"}, 415),
        ({"Content_Type": None}, 415),
    ],
    ids=str,
)
def test_an_action_that_is_not_the_page_s_own_changes_nothing(unchanged, headers, status):
    for action in ("approve", "note"):
        assert unchanged.request(f"/api/actions/{action}", unchanged.shown | {"text": "x"}, **headers).status == status


@pytest.mark.parametrize(
    ("action", "body", "status"),
    [
        ("approve", {"tip": "0" * 40}, 409),
        ("approve", {"stamp": "0"}, 409),
        ("approve", {"tip": ""}, 400),
        ("approve", {"stamp": None}, 400),
        ("send-back", {"tip": "0" * 40, "comments": [{"text": "x"}]}, 409),
        ("send-back", {"comments": [{"text": "good"}, {"text": " "}]}, 400),
        ("send-back", {"comments": [{"text": "good"}, {"text": "x", "path": "b.txt", "line": -1}]}, 400),
        ("mark-read", {"paths": "b.txt", "read": True}, 400),
        ("answer", {"answers": {"Which?": "This"}}, 400),
        ("merge", {}, 400),
        ("unheard-of", {}, 400),
    ],
    ids=str,
)
def test_an_action_that_is_stale_or_makes_no_sense_changes_nothing(unchanged, action, body, status):
    reply = unchanged.request(f"/api/actions/{action}", unchanged.shown | body)
    assert (reply.status, bool(reply.json["message"])) == (status, True)


def test_only_a_post_of_a_json_object_is_an_action(unchanged):
    assert unchanged.request("/api/actions/approve").status in (404, 405)
    for body in (b"{", b"[]", b"\xff"):
        assert unchanged.request("/api/actions/approve", body).status == 400


def test_without_the_token_there_is_only_the_empty_page(review):
    for name in READINGS:
        assert review.request(f"/api/{name}", Authorization=None).status == 401
        assert review.request(f"/api/{name}?token={review.token}", Authorization=None).status == 401
        assert review.request(f"/api/{name}", Host="other.test").status == 403
    for path in ("/a.txt", "/../access.py", "/%2e%2e/access.py", "/.git/HEAD", "//api/history"):
        assert review.request(path, Authorization=None).status == 404
    page = review.request("/", Authorization=None, Host=f"localhost:{review.port}")
    assert (page.status, review.token in page.text) == (200, False)
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in page.headers["Content-Security-Policy"]


def test_only_ids_reach_git(review):
    assert review.request("/api/files?base=--output=x&tip=HEAD").status == 400
    assert review.request("/api/lines?old=&new=a.txt").status == 400
    assert review.request("/api/lines").status == 400
    assert review.request(f"/api/lines?new={'0' * 40}").status == 409


def test_visualize_takes_no_action_even_with_its_token(unchanged, serve):
    served = serve(unchanged.repo)
    assert served.gate("review") == unchanged.shown
    assert served.request("/api/actions/approve", unchanged.shown).status == 403
    assert "Serving" in served.stop()
    assert served.process.returncode == 130


def test_the_browser_gets_a_ticket_that_is_good_once_and_no_agent_sees_the_token(small, home, serve):
    opened = home / "opened"
    browser = write_executable(home / "bin/browser", f'echo "$@" >{opened}.new; mv {opened}.new {opened}')
    agent = f"env >{home}/agent-env; echo b >b.txt"
    served = serve(small, "gtd-loop", "--web", "Add b.", env={"BROWSER": str(browser), "GTD_LOOP_AGENT_CMD": agent})
    served.until(lambda _: opened.exists())
    ticket = re.fullmatch(rf"http://{served.host}/#ticket=(\S+)\n", opened.read_text())[1]
    assert served.request("/api/history", Authorization=f"Bearer {ticket}").status == 401

    own, other = "k" * 36, "o" * 36
    assert not (home / "agent-env").exists()
    assert served.request("/ticket", {"ticket": ticket, "key": own}, Authorization=None).json == {}
    assert served.request("/ticket", {"ticket": ticket, "key": other}, Authorization=None).status == 401
    statuses = [served.request("/api/history", Authorization=f"Bearer {key}").status for key in (own, other)]
    assert statuses == [200, 401]

    now = served.until(lambda now: now["stop"])
    written = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"GTD_LOOP_STATE" in written
    for secret in (served.token, own):
        assert secret.encode() not in written
        assert secret not in repr(now)
