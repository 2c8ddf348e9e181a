"""An open file's text, and places in it as the editor counts them."""

from collections.abc import Iterable

from lsprotocol import types
from pygls.workspace import TextDocument

from gtd.steering.document import LINE_END, Box


class Buffer:
    """Turns the formats' lines, which count from 1, into the protocol's ranges and edits."""

    def __init__(self, document: TextDocument) -> None:
        self.uri = document.uri
        self.text = document.source
        self._lines = LINE_END.split(self.text)
        self._units = document.position_codec.client_num_units

    def span(self, line: int, last_line: int) -> types.Range:
        """Return the range of whole lines."""
        return types.Range(self._position(line, 0), self._position(last_line, None))

    def symbol(self, name: str, kind: types.SymbolKind, line: int, last_line: int) -> types.DocumentSymbol:
        """Return an outline entry for a heading and what lies below it."""
        return types.DocumentSymbol(
            name=name, kind=kind, range=self.span(line, last_line), selection_range=self.span(line, line)
        )

    def action(self, title: str, *, tick: Iterable[Box] = (), untick: Iterable[Box] = ()) -> types.CodeAction:
        """Return an action that changes these boxes and nothing else."""
        edits = [self._edit(box, ticked=True) for box in tick] + [self._edit(box, ticked=False) for box in untick]
        return types.CodeAction(
            title=f"gtd: {title}",
            kind=types.CodeActionKind.QuickFix,
            edit=types.WorkspaceEdit(changes={self.uri: edits}),
        )

    def _edit(self, box: Box, *, ticked: bool) -> types.TextEdit:
        start, stop, text = box.edit(self._lines[box.line - 1], ticked=ticked)
        return types.TextEdit(types.Range(self._position(box.line, start), self._position(box.line, stop)), text)

    def _position(self, line: int, column: int | None) -> types.Position:
        return types.Position(line - 1, self._units(self._lines[line - 1][:column]))
