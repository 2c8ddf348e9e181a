"""Where Graphviz puts the parts of a figure. It is given sizes only, so no text of a user's can mean anything to it."""

import json
import subprocess
import sys
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gtd.diagram.figure import Figure, TextLine, local, parent
from gtd.errors import GtdError

DEADLINE_SECONDS = 60
MAX_CURVED_ARROWS = 120
MAX_LINE_CHARACTERS = 44
LINE_HEIGHTS = {"title": 18, "detail": 15, "action": 15, "condition": 14}

_AVERAGE_WIDTHS = {"title": 7.6, "detail": 6.0, "action": 6.8, "condition": 6.0}
_POINTS_PER_INCH = 72
_SETTINGS = (
    "graph [newrank=true, nodesep=0.3, ranksep=0.3, nslimit=8, labeljust=l];"
    'node [shape=box, fixedsize=true, label=""];'
    "edge [arrowsize=0.8];"
)
# Curving long edges round one another can take minutes where straight lines take a second.
_IN_HASTE = "graph [splines=line, mclimit=0.1, nslimit=1];"
# In a process of its own, since Graphviz holds the interpreter for as long as it works, and aborts on some graphs.
_PROGRAM = """
import sys, pygraphviz
sys.stdout.buffer.write(pygraphviz.AGraph(string=sys.stdin.read()).draw(format="json0", prog="dot"))
"""


class Point(NamedTuple):
    x: float
    y: float


class Area(NamedTuple):
    """A rectangle, from its top left corner."""

    x: float
    y: float
    width: float
    height: float


class EdgePath(NamedTuple):
    """An arrow's course: the points of a chain of cubic curves, then its tip; `caption` is that text's centre."""

    curve: tuple[Point, ...]
    tip: Point
    caption: Point | None


class Layout(NamedTuple):
    """`areas` are by the name of a box or frame, and `routes` are in the order of the arrows."""

    whole: Area
    areas: Mapping[str, Area]
    routes: Sequence[EdgePath]


def shortened(text: str) -> str:
    """Return text as a diagram has room for it, on one line."""
    line = " ".join(text.split())
    return line if len(line) <= MAX_LINE_CHARACTERS else f"{line[: MAX_LINE_CHARACTERS - 1]}…"


def heading(frame: str) -> TextLine:
    """Return the text at the top of an unfolded machine."""
    return TextLine("title", f"− {local(frame)}")


def size(lines: Sequence[TextLine]) -> tuple[float, float]:
    """Estimate the width and height of text, whose font is the reader's."""
    widths = (_AVERAGE_WIDTHS[style] * sum(map(_relative_width, shortened(text))) for style, text in lines)
    return max(widths), sum(LINE_HEIGHTS[line.style] for line in lines)


def lay_out(figure: Figure) -> Layout:
    """Place every box, frame and arrow."""
    ids = {box.name: f"box{index}" for index, box in enumerate(figure.boxes)}
    ids |= {frame: f"cluster{index}" for index, frame in enumerate(figure.frames)}
    settings = _SETTINGS if len(figure.arrows) <= MAX_CURVED_ARROWS else _SETTINGS + _IN_HASTE
    placed = json.loads(
        _run("\n".join(["digraph {", settings, *_members(figure, "", ids), *_arrows(figure, ids), "}"]))
    )
    objects = {item["name"]: item for item in placed["objects"]}
    areas = {frame: _bounds(objects[ids[frame]]["bb"]) for frame in figure.frames}
    areas |= {box.name: _box_area(objects[ids[box.name]]) for box in figure.boxes}
    edges = sorted(placed.get("edges", ()), key=lambda edge: int(edge["id"]))
    return Layout(_bounds(placed["bb"]), areas, [_route(edge) for edge in edges])


def _relative_width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 2
    return 0.6 if character in " .,:;'·fijlrt" else 1.3 if character.isupper() or character in "mw" else 1.05


def _members(figure: Figure, machine: str, ids: Mapping[str, str]) -> Iterator[str]:
    for box in figure.boxes:
        if parent(box.name) == machine:
            width, height = size(box.lines)
            inches = (max(width + 28, 110) / _POINTS_PER_INCH, (height + 14) / _POINTS_PER_INCH)
            yield "{} [width={:.3f}, height={:.3f}];".format(ids[box.name], *inches)
    for frame in figure.frames:
        if parent(frame) == machine:
            yield f"subgraph {ids[frame]} {{ margin=12; label={_blank([heading(frame)])};"
            yield from _members(figure, frame, ids)
            yield "}"


def _arrows(figure: Figure, ids: Mapping[str, str]) -> Iterator[str]:
    initial = {box.name for box in figure.boxes if box.initial}
    for index, arrow in enumerate(figure.arrows):
        attributes = f"id={index}, label={_blank(arrow.caption)}" if arrow.caption else f"id={index}"
        # Turned round, to keep the initial state on top: with `newrank`, `rank=min` upsets the other ranks.
        if arrow.head in initial:
            yield f"{ids[arrow.head]} -> {ids[arrow.tail]} [dir=back, {attributes}];"
        else:
            yield f"{ids[arrow.tail]} -> {ids[arrow.head]} [{attributes}];"


def _blank(lines: Sequence[TextLine]) -> str:
    width, height = size(lines)
    return f'<<TABLE FIXEDSIZE="TRUE" WIDTH="{width + 12:.0f}" HEIGHT="{height:.0f}"><TR><TD></TD></TR></TABLE>>'


def _run(graph: str) -> bytes:
    # Without -P, a file in the project could stand in for a module.
    command = (sys.executable, "-P", "-c", _PROGRAM)
    try:
        return subprocess.run(
            command, input=graph.encode(), capture_output=True, check=True, timeout=DEADLINE_SECONDS
        ).stdout
    except subprocess.TimeoutExpired as error:
        raise GtdError(f"Graphviz did not lay out the diagram in {DEADLINE_SECONDS} seconds") from error
    except subprocess.CalledProcessError as error:
        reason = error.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"exit code {error.returncode}"
        raise GtdError(f"Graphviz could not lay out the diagram: {reason}") from error


def _point(text: str) -> Point:
    x, y = map(float, text.split(","))
    return Point(x, -y)  # Graphviz counts upwards.


def _bounds(text: str) -> Area:
    left, bottom, right, top = map(float, text.split(","))
    return Area(left, -top, right - left, top - bottom)


def _box_area(node: Mapping[str, str]) -> Area:
    centre = _point(node["pos"])
    width, height = (float(node[side]) * _POINTS_PER_INCH for side in ("width", "height"))
    return Area(centre.x - width / 2, centre.y - height / 2, width, height)


def _route(edge: Mapping[str, str]) -> EdgePath:
    if "pos" not in edge:
        raise GtdError("Graphviz found no course for an edge of the diagram")
    end, _, points = edge["pos"].partition(",")
    tip, *curve = map(_point, points.split())
    return EdgePath(tuple(curve if end == "e" else reversed(curve)), tip, _point(edge["lp"]) if "lp" in edge else None)
