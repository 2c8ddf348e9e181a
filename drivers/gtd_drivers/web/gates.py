"""A gate as the page reads it: the engine's value, with its Markdown parsed."""

import re
from collections.abc import Iterator

import gtd
from gtd.steering import guide, qa, review
from gtd.steering.document import LINE_END
from gtd_drivers.web.prose import Node, phrase, prose, verbatim


def document(gate: gtd.GateValue, chart: gtd.Chart) -> dict[str, object]:
    return {
        "kind": gate.kind,
        "stamp": gate.stamp,
        "label": gate.label or "Waiting for you",
        "message": prose(_message(gate)),
        "file": gate.file,
        "document": None if gate.review else _file(gate, chart),
        "questions": [_question(question) for question in gate.questions],
        "choices": [choice._asdict() for choice in gate.choices],
        "takesReply": gate.takes_reply,
        "takesRemarks": _takes_remarks(gate, chart),
        "review": gate.review and _review(gate.review),
    }


def _takes_remarks(gate: gtd.GateValue, chart: gtd.Chart) -> bool:
    """Whether an edit sends the gate's file back to the agent that writes it, as with a plan."""
    targets = (choice.target for choice in gate.choices if not choice.unchanged)
    return bool(gate.file) and any(
        chart.files.get(target) == gate.file and chart.workflow.states[target].kind == "prompt" for target in targets
    )


def _message(gate: gtd.GateValue) -> str:
    """Return the gate's message, less the evidence, questions, choices and file, which have their own places."""
    text = gate.message
    if gate.review and gate.review.evidence:
        text = re.sub(rf"\A{re.escape(gate.review.evidence.summary)}(\n.+\n(\n*[- ] .*)+)?", "", text)
    shown = {f"- {choice.action}: {choice.describe}" for choice in gate.choices}
    shown |= {question.title for question in gate.questions}
    quoted = {f"    {line}" for line in (gate.document or "").splitlines()}
    return "\n".join(line for line in text.split("\n") if line.strip() not in shown and line not in quoted)


def _file(gate: gtd.GateValue, chart: gtd.Chart) -> list[Node]:
    """Return the gate's file, less any open questions."""
    text = gate.document or ""
    if gate.kind != "questions":
        is_document = gate.takes_reply or (text.startswith("#") and gate.file != chart.roles.get("feedback"))
        return prose(text) if is_document or not text else verbatim(text)
    asked = {number for each in qa.parse(text).questions for number in range(each.line, each.last_line + 1)}
    rest = "\n".join(line for number, line in enumerate(LINE_END.split(text), 1) if number not in asked)
    return prose(re.sub(r"(?im)^## +open questions *$", "", rest))


def _question(question: gtd.GateQuestion) -> dict[str, object]:
    options = [{**option._asdict(), "words": phrase(option.text)} for option in question.options]
    return {**question._asdict(), "body": prose(question.body), "options": options}


def _review(shown: gtd.GateReview) -> dict[str, object]:
    evidence = shown.evidence
    return {
        "base": shown.base,
        "start": shown.start,
        "evidence": evidence
        and {
            "tested": evidence.tested,
            "summary": evidence.summary,
            "findings": [finding._asdict() for finding in evidence.findings],
        },
        "chunks": list(_chunks(shown.guide)),
        "unread": sorted({at.path for at in shown.pointers if not at.ticked and at.chunk != guide.EVIDENCE}),
        "commitMessage": shown.commit_message,
        "rewordable": shown.message_file is not None,
        "rounds": [
            {"comments": [comment._asdict() for comment in each.comments], "replies": prose(each.replies or "")}
            for each in shown.rounds
        ],
        "comments": [comment._asdict() for comment in shown.comments],
        "commented": shown.commented,
    }


def _note(pointer: review.Pointer) -> list[Node]:
    # These say no more than the diff does.
    return [] if pointer.note in ("", "added", "changed", "deleted") else phrase(pointer.note)


def _chunks(text: str) -> Iterator[dict[str, object]]:
    """Yield the guide's sections, but for those that repeat the evidence and the earlier comments."""
    parsed, lines = review.parse(text), LINE_END.split(text)
    boxes = {number for at in parsed.pointers for number in range(at.line, at.box.last_line + 1)}
    opening_ends = parsed.chunks[0].line - 1 if parsed.chunks else len(lines)
    opening = review.Chunk("", 0, opening_ends, tuple(at for at in parsed.pointers if at.line <= opening_ends))
    for title, line, last_line, pointers in (opening, *parsed.chunks):
        words = "\n".join(lines[number - 1] for number in range(line + 1, last_line + 1) if number not in boxes)
        words = re.sub(r"(?im)\A\s*# .*|^<!--\s*base:.*-->", "", words).strip()
        if title not in (guide.EVIDENCE, guide.COMMENTS) and (words or pointers):
            places = [{"path": at.path, "line": at.target_line, "note": _note(at)} for at in pointers]
            yield {"title": title, "words": prose(words), "pointers": places}
