"""The stored format: the subjects and trailers of turns and squashes."""

import re
from collections.abc import Container, Iterable, Iterator

from gtd.core.usage import format_cost, parse_cost, parse_tokens
from gtd.core.values import Commit, Turn, Usage

Trailer = tuple[str, str]

COST = "Gtd-Cost"
TOKENS = "Gtd-Tokens"
VAR = "Gtd-Var"
REVIEW_BASE = "Gtd-Review-Base"
RESUME = "Gtd-Resume"
HISTORY = "Gtd-History"

_SUBJECT = re.compile(r"gtd\(([\w-]+)\): (?:([\w.-]+) → )?([\w.-]+)[ \t\r]*(?:\n|\Z)")
_NOTHING_SPENT = Usage()


def subject(actor: str, source: str, target: str) -> str:
    """Return the first line of a turn's message."""
    return f"gtd({actor}): {target}" if source == target else f"gtd({actor}): {source} → {target}"


def message(text: str, trailers: Iterable[Trailer]) -> str:
    """Append trailers, to the text's own block of them if it ends in one."""
    text = text.strip()
    block = "".join(f"{key}: {value}\n" for key, value in trailers)
    has_block = re.search(r"\n\n(?:[A-Za-z]+(?:-[A-Za-z]+)+: [^\n]+\n)+\Z", f"{text[-2000:]}\n")
    return f"{text}\n{block}" if has_block or not block else f"{text}\n\n{block}"


def usage_trailers(usage: Usage) -> Iterator[Trailer]:
    """Yield the trailers that record what a turn spent."""
    model = f" {usage.model}" if usage.model else ""
    if usage.cost is not None:
        yield COST, f"{format_cost(usage.cost)}{model}"
    if usage.tokens is not None:
        yield TOKENS, f"{usage.tokens.input} {usage.tokens.output}{model}"


def parse_turn(commit: Commit, actors: Container[str] | None) -> Turn | None:
    """Return the turn by one of these actors, or by any, that a commit records; None for a squash too."""
    match = _SUBJECT.match(commit.message)
    if not match or (actors is not None and match[1] not in actors):
        return None
    actor, source, target = match.groups()
    trailers = parse_trailers(commit.message)
    if not trailers:
        return Turn(commit, actor, source or target, target)
    last = dict(trailers)
    if HISTORY in last:
        return None
    variables = dict(value.split("=", 1) for key, value in trailers if key == VAR and "=" in value)
    review_base = _commit_id(last.get(REVIEW_BASE))
    return Turn(commit, actor, source or target, target, parse_usage(last), variables, review_base, RESUME in last)


def squashed_tip(commit: Commit) -> str | None:
    """Return the tip that a squash replaced, or None if the commit is no squash."""
    return _commit_id(dict(parse_trailers(commit.message)).get(HISTORY))


def parse_trailers(text: str) -> list[Trailer]:
    """Return gtd's trailers from anywhere below the subject, since hooks may add paragraphs after them."""
    # Not str.splitlines(): a value may hold a form feed or U+2028.
    lines = text.split("\n")[1:] if "\nGtd-" in text else ()
    parts = (line.removesuffix("\r").partition(": ") for line in lines if line.startswith("Gtd-"))
    return [(key, value) for key, colon, value in parts if colon]


def parse_usage(trailers: dict[str, str]) -> Usage:
    """Return what the trailers say was spent; a malformed one says nothing."""
    if COST not in trailers and TOKENS not in trailers:
        return _NOTHING_SPENT
    amount, _, cost_model = trailers.get(COST, "").partition(" ")
    given, _, rest = trailers.get(TOKENS, "").partition(" ")
    taken, _, tokens_model = rest.partition(" ")
    tokens = parse_tokens(given, taken) if given else None
    return Usage(parse_cost(amount), tokens, (cost_model or tokens_model).strip() or None)


def _commit_id(text: str | None) -> str | None:
    return text.strip() if text and re.fullmatch(r"[0-9a-f]{7,64}", text.strip()) else None
