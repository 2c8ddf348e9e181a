"""A workflow as a picture: SVG for a page or a file, and the details of each state."""

from gtd.diagram.details import details, read_chart
from gtd.diagram.svg import for_page, standalone, stylesheet

__all__ = ["details", "for_page", "read_chart", "standalone", "stylesheet"]
