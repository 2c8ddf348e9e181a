"""What each format offers in an editor; every `line` counts from 1."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Protocol

from lsprotocol import types

from gtd.lsp.buffer import Buffer
from gtd.steering import qa, review


class Format(Protocol):
    def outline(self, buffer: Buffer) -> Iterator[types.DocumentSymbol]: ...
    def actions(self, buffer: Buffer, line: int) -> Iterator[types.CodeAction]: ...
    def definition(self, buffer: Buffer, line: int, root: Path) -> types.Location | None: ...


class _Questions:
    def outline(self, buffer: Buffer) -> Iterator[types.DocumentSymbol]:
        for question in qa.parse(buffer.text).questions:
            name = f"[{'answered' if question.answered else 'unanswered'}] {question.title}"
            yield buffer.symbol(name, types.SymbolKind.Enum, question.line, question.last_line)

    def actions(self, buffer: Buffer, line: int) -> Iterator[types.CodeAction]:
        for question in qa.parse(buffer.text).questions:
            for option in question.options:
                if option.line <= line <= option.last_line:
                    others = [box for box in question.options if box is not option and (box.ticked or box.mistyped)]
                    if others or not option.ticked:
                        yield buffer.action("pick this option", tick=[option], untick=others)
                    if option.ticked:
                        yield buffer.action("uncheck this option", untick=[option])

    def definition(self, buffer: Buffer, line: int, root: Path) -> types.Location | None:
        return None


class _Review:
    def outline(self, buffer: Buffer) -> Iterator[types.DocumentSymbol]:
        for chunk in review.parse(buffer.text).chunks:
            ticked = sum(pointer.ticked for pointer in chunk.pointers)
            if ticked < len(chunk.pointers):
                name = f"{chunk.title} ({ticked}/{len(chunk.pointers)})"
                yield buffer.symbol(name, types.SymbolKind.Package, chunk.line, chunk.last_line)

    def actions(self, buffer: Buffer, line: int) -> Iterator[types.CodeAction]:
        if pointer := self._pointer_at(buffer, line):
            if pointer.ticked:
                yield buffer.action("uncheck this hunk", untick=[pointer.box])
            else:
                yield buffer.action("check this hunk", tick=[pointer.box])
        for chunk in review.parse(buffer.text).chunks:
            if chunk.line <= line <= chunk.last_line:
                if unticked := [pointer.box for pointer in chunk.pointers if not pointer.ticked]:
                    yield buffer.action(f'check all hunks in "{chunk.title}"', tick=unticked)
                if ticked := [pointer.box for pointer in chunk.pointers if pointer.ticked]:
                    yield buffer.action(f'uncheck all hunks in "{chunk.title}"', untick=ticked)

    def definition(self, buffer: Buffer, line: int, root: Path) -> types.Location | None:
        pointer = self._pointer_at(buffer, line)
        if not pointer or pointer.path == ".":
            return None
        start = types.Position(max(pointer.target_line or 1, 1) - 1, 0)
        return types.Location((root / pointer.path).as_uri(), types.Range(start, start))

    def _pointer_at(self, buffer: Buffer, line: int) -> review.Pointer | None:
        pointers = review.parse(buffer.text).pointers
        return next((pointer for pointer in pointers if pointer.line <= line <= pointer.box.last_line), None)


FORMATS: Mapping[str, Format] = {"qa": _Questions(), "review": _Review()}
