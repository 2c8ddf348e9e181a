"""Markdown's block structure, from markdown-it: which lines make a list item, a heading, a fence or a comment."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from gtd.cache import remembered

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

Kind = Literal["item", "title", "subtitle", "fence", "comment", "open fence", "open comment"]

# markdown-it needs 30 µs a line, too slow for a keystroke in a long review. But words have no say in the structure,
# and without them a file is the same few pieces over and over, each of which is parsed once.
_WORDS = re.compile(r"([-+*>#\d.) \t]*+)(?!<!--|```|~~~|[=_ \t]*$|.*-->)")
_PIECE_START = re.compile(r"#{1,6} |[-+*] x|1\. x")


class Block(NamedTuple):
    """The lines from `start` up to `stop`, counted from 0; a title or subtitle is an underlined heading."""

    kind: Kind
    start: int
    stop: int


def blocks(lines: Sequence[str]) -> Sequence[Block]:
    """Return the blocks in the order in which they start."""
    shapes = [f"{found[1]}x" if (found := _WORDS.match(line)) else line for line in lines]
    return remembered("blocks", shapes, lambda _: list(_blocks(shapes)))


def _blocks(shapes: Sequence[str]) -> Iterator[Block]:
    cuts = [number for number, shape in enumerate(shapes) if _PIECE_START.match(shape)]
    parse = cache(_parse)
    start, reach = 0, 0
    while start < len(shapes):
        cut = bisect_right(cuts, start) + reach
        stop = cuts[cut] if cut < len(cuts) else len(shapes)
        piece = parse("\n".join(shapes[start:stop]))
        if piece and piece[-1].kind.startswith("open") and start + piece[-1].stop == stop < len(shapes):
            # The cut may have gone through a fence or a comment. Doubling keeps the retries linear.
            reach = 2 * reach + 1
            continue
        for block in piece:
            yield Block(block.kind, start + block.start, start + block.stop)
        start, reach = stop, 0


def _parse(piece: str) -> list[Block]:
    tokens: list[Token] = []
    parser = _parser()
    parser.block.parse(piece + "\n", parser, {}, tokens)
    return [Block(kind, *token.map) for token in tokens if token.map and (kind := _kind(token, *token.map))]


def _kind(token: "Token", start: int, stop: int) -> Kind | None:
    match token.type:
        case "list_item_open":
            return "item"
        case "heading_open" if token.level == 0 and token.markup in ("=", "-"):
            return "title" if token.markup == "=" else "subtitle"
        case "fence":
            return "fence" if stop - start == token.content.count("\n") + 2 else "open fence"
        case "html_block":
            return "comment" if "-->" in token.content else "open comment"
    return None


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark")
