"""One project, read as often as the page asks and no further than what has changed."""

import hashlib
import json
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from gtd import engine
from gtd.core.results import Chart, Log
from gtd.errors import GtdError
from gtd.git.repository import find_directories
from gtd.web import documents, svg

MAX_CACHED_LAYOUTS = 64


class Edition(NamedTuple):
    """A document that seldom changes; the page fetches it again when its `version` does."""

    body: bytes
    version: str

    @staticmethod
    def of(document: documents.Document) -> "Edition":
        body = json.dumps(document).encode()
        return Edition(body, hashlib.sha256(body).hexdigest()[:16])


class Drawing(NamedTuple):
    """A chart with its document, and its diagram for any set of unfolded machines."""

    chart: Chart
    document: Edition
    diagram: Callable[[frozenset[str]], str]


class Watcher:
    """Follows the project around a directory, which need not be a repository yet. Any thread may call it."""

    def __init__(self, directory: Path, env: Mapping[str, str]) -> None:
        self._directory = directory
        self._env = env
        self._lock = threading.Lock()
        self._engine: engine.Engine | None = None
        self._read_for: tuple[object, ...] = ()
        self.drawing: Drawing | None = None
        """The last workflow that loaded."""
        self.history = Edition.of(documents.history(Log(under_way=False, turns=(), usage=())))

    def chart(self) -> Chart:
        """Return the workflow, with the vars of the process if there is one to read."""
        return engine.chart(self._directory, self._env, self._find_engine())

    def look(self, *, afresh: bool = False) -> documents.Document:
        """Say how things stand, and bring `drawing` and `history` up to date.

        A process that was begun and abandoned between two looks leaves the tip as it was: `afresh` finds it.
        """
        with self._lock:
            status = problem = None
            if afresh:
                self._read_for = ()
            try:
                status = self._read()
            except GtdError as error:
                problem = documents.problem(error)
                self._read_for = ()
                # Most faults leave a workflow to show. With one that does not, the last stays.
                with suppress(GtdError):
                    self._draw(self.chart())
            return {
                "project": (self._engine.root if self._engine else self._directory).name,
                "status": status,
                "problem": problem,
                "workflow": self.drawing and self.drawing.document.version,
                "history": self.history.version,
            }

    def _read(self) -> documents.Document | None:
        if not (found := self._find_engine()):
            self._draw(self.chart())
            return None
        status = found.status()
        if (key := (status.position.tip, found.config())) != self._read_for:
            self._draw(found.chart())
            self.history = Edition.of(documents.history(found.log()))
            self._read_for = key
        return documents.status(status)

    def _find_engine(self) -> engine.Engine | None:
        if not self._engine and find_directories(self._directory, self._env):
            self._engine = engine.Engine(self._directory, self._env)
        return self._engine

    def _draw(self, chart: Chart) -> None:
        if not self.drawing or self.drawing.chart != chart:
            diagram = lru_cache(MAX_CACHED_LAYOUTS)(partial(svg.for_page, chart))
            self.drawing = Drawing(chart, Edition.of(documents.workflow(chart)), diagram)
