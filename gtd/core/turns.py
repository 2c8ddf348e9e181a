"""The stored format: the subjects and trailers of turns and squashes."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping

from gtd.core import records
from gtd.core.usage import format_cost, parse_cost, parse_tokens
from gtd.core.values import Commit, Counts, Evidence, Note, Run, Turn, Usage

Trailer = tuple[str, str]

COST = "Gtd-Cost"
TOKENS = "Gtd-Tokens"
VAR = "Gtd-Var"
REVIEW_BASE = "Gtd-Review-Base"
RESUME = "Gtd-Resume"
HISTORY = "Gtd-History"
TESTED = "Gtd-Tested"
FAILED = "Gtd-Failed"
COUNTS = "Gtd-Counts"
EVIDENCE = "Gtd-Evidence"
NOTE = "Gtd-Note"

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


def var_trailers(variables: Mapping[str, str]) -> Iterator[Trailer]:
    return ((VAR, f"{name}={value}") for name, value in variables.items())


def run_trailers(run: Run | None, evidence: Evidence | None) -> Iterator[Trailer]:
    """Yield the trailers that record what a script established about the code."""
    if run:
        yield TESTED if run.green else FAILED, f"{run.code} {run.command}"
    if run and run.counts:
        yield COUNTS, " ".join(map(str, run.counts))
    if evidence:
        yield EVIDENCE, records.dump(records.document(evidence))


def note_trailers(notes: Iterable[Note]) -> Iterator[Trailer]:
    return ((NOTE, records.dump(note._asdict())) for note in notes)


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
    return Turn(
        commit,
        actor,
        source or target,
        target,
        parse_usage(last),
        variables,
        review_base=_commit_id(last.get(REVIEW_BASE)),
        resumes=RESUME in last,
        run=_parse_run(last),
        evidence=records.evidence(records.load(last[EVIDENCE])) if EVIDENCE in last else None,
        notes=parse_notes(trailers),
    )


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


def parse_notes(trailers: Iterable[Trailer]) -> tuple[Note, ...]:
    """Return the notes that these trailers record, without any that is malformed."""
    return tuple(filter(None, (records.note(records.load(value)) for key, value in trailers if key == NOTE)))


def _parse_run(trailers: dict[str, str]) -> Run | None:
    code, _, command = (trailers.get(FAILED) or trailers.get(TESTED) or "").partition(" ")
    if not command:
        return None
    counts = re.fullmatch(r"([0-9]{1,9}) ([0-9]{1,9}) ([0-9]{1,9})", trailers.get(COUNTS, ""))
    return Run(FAILED not in trailers, code, command, Counts(*map(int, counts.groups())) if counts else None)


def _commit_id(text: str | None) -> str | None:
    return text.strip() if text and re.fullmatch(r"[0-9a-f]{7,64}", text.strip()) else None
