"""A workflow's diagram as SVG. It knows nothing of a process: the page marks that by the `data-` attributes."""

import re
from collections.abc import Sequence, Set
from importlib.resources import files
from xml.etree.ElementTree import Element, SubElement, tostring

from gtd.core.results import Chart
from gtd.diagram.figure import Arrow, Rectangle, TextLine, figure
from gtd.diagram.layout import LINE_HEIGHTS, Area, EdgePath, Point, heading, lay_out, shortened, size

MARGIN = 16

# For viewers that know no CSS variables, where every shape would be black.
_PLAIN_PAINT = {
    "paper": {"fill": "white"},
    "frame": {"fill": "none", "stroke": "silver"},
    "halo": {"fill": "none"},
    "shape": {"fill": "white", "stroke": "gray"},
}
_NOT_XML = "[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"


def for_page(chart: Chart, unfolded: Set[str]) -> str:
    """Draw with only these machines unfolded, and with no style of its own."""
    return _serialized(_draw(chart, unfolded))


def standalone(chart: Chart) -> str:
    """Draw every state, as a file that needs no other."""
    root = _draw(chart, {group.name for group in chart.workflow.groups})
    SubElement(root, "style").text = stylesheet()
    return _serialized(root) + "\n"


def stylesheet() -> str:
    """Return the CSS that a diagram needs."""
    return files("gtd.diagram").joinpath("diagram.css").read_text("utf-8")


def _serialized(root: Element) -> str:
    return re.sub(_NOT_XML, "\ufffd", tostring(root, encoding="unicode"))


def _draw(chart: Chart, unfolded: Set[str]) -> Element:
    shown = figure(chart, unfolded)
    layout = lay_out(shown)
    whole = _grown(layout.whole, MARGIN)
    extent = {"width": f"{whole.width:.0f}", "height": f"{whole.height:.0f}"}
    root = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "class": "diagram", **extent})
    root.set("viewBox", f"{whole.x:.0f} {whole.y:.0f} {extent['width']} {extent['height']}")
    _rectangle(root, "paper", whole, radius=0)
    for frame in shown.frames:
        _rectangle(root, "frame", layout.areas[frame], radius=12)
    for arrow, route in zip(shown.arrows, layout.routes, strict=True):
        _arrow(root, arrow, route)
    # The order of the document is that of the Tab key.
    headings = {frame: Rectangle(frame, "machine", (heading(frame),)) for frame in shown.frames}
    for box in sorted([*headings.values(), *shown.boxes], key=lambda box: layout.areas[box.name][1::-1]):
        (_heading if box.name in headings else _box)(root, box, layout.areas[box.name])
    return root


def _heading(root: Element, box: Rectangle, frame: Area) -> None:
    group = SubElement(root, "g", {"class": "heading", "data-name": box.name})
    SubElement(group, "title").text = box.name
    area = Area(frame.x + 4, frame.y + 4, size(box.lines)[0] + 16, 24)
    _rectangle(group, "shape", area, radius=8)
    _text(group, box.lines, _centre(area))


def _box(root: Element, box: Rectangle, area: Area) -> None:
    group = SubElement(root, "g", {"class": f"box {box.kind}", "data-name": box.name})
    SubElement(group, "title").text = f"{box.name}\n{box.lines[0].text}"
    radius = area.height / 2 if box.initial or box.kind == "commit" else 8
    _rectangle(group, "halo", _grown(area, 5), radius=radius + 5)
    if box.kind == "machine":
        _rectangle(group, "shape", area._replace(x=area.x + 3, y=area.y + 3), radius=radius)
    _rectangle(group, "shape", area, radius=radius)
    _text(group, box.lines, _centre(area))


def _arrow(root: Element, arrow: Arrow, route: EdgePath) -> None:
    moves = " ".join(f"{source}>{target}" for source, target in arrow.moves)
    group = SubElement(root, "g", {"class": "arrow diverts" if arrow.diverts else "arrow", "data-moves": moves})
    SubElement(group, "title").text = arrow.tooltip
    SubElement(group, "path", d=f"M{_points(route.curve[:1])}C{_points(route.curve[1:])}")
    end, tip = route.curve[-1], route.tip
    across, along = (tip.y - end.y) * 0.45, (end.x - tip.x) * 0.45
    corners = (tip, Point(end.x + across, end.y + along), Point(end.x - across, end.y - along))
    SubElement(group, "polygon", points=_points(corners))
    if route.caption:
        _text(group, arrow.caption, route.caption)


def _text(group: Element, lines: Sequence[TextLine], centre: Point) -> None:
    top = centre.y - size(lines)[1] / 2
    for style, text in lines:
        top += LINE_HEIGHTS[style]
        place = {"x": f"{centre.x:.1f}", "y": f"{top - LINE_HEIGHTS[style] / 4:.1f}"}
        SubElement(group, "text", {"class": style, **place}).text = shortened(text)


def _rectangle(parent: Element, style: str, area: Area, *, radius: float) -> None:
    measures = {name: f"{value:.1f}" for name, value in {**area._asdict(), "rx": radius}.items()}
    SubElement(parent, "rect", {"class": style, **measures, **_PLAIN_PAINT[style]})


def _points(points: Sequence[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _centre(area: Area) -> Point:
    return Point(area.x + area.width / 2, area.y + area.height / 2)


def _grown(area: Area, margin: float) -> Area:
    return Area(area.x - margin, area.y - margin, area.width + 2 * margin, area.height + 2 * margin)
