"""A real command that serves the page, and a plain HTTP client for it."""

import json
import re
import signal
import subprocess
import threading
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode

PATIENCE = 120


class Reply(NamedTuple):
    status: int
    headers: object
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Served:
    def __init__(self, repo, *argv, cwd=None, env=None):
        self.process = subprocess.Popen(
            argv,
            cwd=cwd or repo.path,
            env=repo.env | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            # A shell that ran the tests in the background has left Ctrl-C ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.printed = []
        for line in self.process.stdout:
            self.printed.append(line)
            if found := re.search(r"http://(127\.0\.0\.1:(\d+))/#token=(\S+)", line):
                break
        else:
            raise AssertionError("".join(self.printed))
        self.address, self.host, self.port, self.token = found[0], found[1], int(found[2]), found[3]
        self._reader = threading.Thread(target=self.printed.extend, args=(self.process.stdout,), daemon=True)
        self._reader.start()

    def stop(self):
        """Press Ctrl-C, and return all that the command printed."""
        self.process.send_signal(signal.SIGCONT)
        self.process.send_signal(signal.SIGINT)
        self.process.wait(PATIENCE)
        self._reader.join(PATIENCE)
        self.process.stdout.close()
        return "".join(self.printed)

    def request(self, path, body=None, **changed):
        """Send what the page would, but for the headers in `changed`; None leaves one out."""
        with self._open(path, body, changed) as response:
            return Reply(response.status, response.headers, response.read().decode())

    def get(self, name, **query):
        reply = self.request(f"/api/{name}?{urlencode(query)}")
        assert reply.status == 200, reply.text
        return reply.json

    def updates(self, **query):
        """Yield all that is known after each update, heartbeats too, for as long as the caller stays."""
        known = {"now": None, "overview": None, "said": []}
        with self._open(f"/api/updates?{urlencode(query)}", None, {}) as response:
            for line in response:
                update = json.loads(line)
                known["said"] += update.pop("activity", {}).get("entries", [])
                yield (known := known | update)

    def until(self, condition, updates=None, **query):
        """Return what is known once the worktree has been read and the condition holds of `now`."""
        for _, known in zip(range(PATIENCE * 5), updates or self.updates(**query), strict=False):
            if known["now"] and condition(known["now"]):
                return known["now"]
        raise AssertionError(f"{known}\n{''.join(self.printed)}")

    def gate(self, kind):
        """Wait until the command rests at a gate, and return what an action there has to name."""
        for known in self.updates():
            now = known["now"] or {}
            if now.get("gate") and now["gate"]["kind"] == kind and not known["overview"].get("driving"):
                return {"tip": now["tip"], "stamp": now["gate"]["stamp"]}
        raise AssertionError("".join(self.printed))

    def _open(self, path, body, changed):
        headers = {"Host": self.host, "Authorization": f"Bearer {self.token}", "Connection": "close"}
        if body is not None:
            headers |= {"Origin": f"http://{self.host}", "Content-Type": "application/json"}
        headers |= {name.replace("_", "-"): value for name, value in changed.items()}
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        sent = {name: value for name, value in headers.items() if value is not None}
        connection.request("GET" if body is None else "POST", path, content, sent)
        return connection.getresponse()
