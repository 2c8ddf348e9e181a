"""What the agent said last, where it gave up: that is usually the reason."""

from gtd.core.rest import Rest
from gtd.core.routing import is_stalled
from gtd.core.wording import quote_agent


def with_last_words(rest: Rest, message: str) -> str:
    """Return the message of a stall, or of the gate after an agent's last try, with what the agent said there."""
    caps = (state.retry for state in rest.workflow.states.values() if state.retry)
    if not (is_stalled(rest) or any(cap.otherwise == rest.state.name for cap in caps)):
        return message
    turn = next((turn for turn in reversed(rest.process.turns) if rest.kind_of(turn.source) == "prompt"), None)
    words = turn and rest.reader.last_words(turn.commit)
    return f"{message.rstrip()}\n\n{quote_agent(words)}\n" if words else message
