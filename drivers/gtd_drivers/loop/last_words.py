"""What the agent said last, where it gave up: that is usually the reason."""

from textwrap import indent

import gtd
from gtd_drivers.record.transcripts import last_words


def quote_agent(engine: gtd.Engine, beat: gtd.Beat) -> str:
    """Return the agent's last words if the beat is a stall or the gate after its last try, and else nothing."""
    states, position = engine.config().workflow.states, beat.position
    escalated = any(state.retry and state.retry.otherwise == position.state for state in states.values())
    if position.interrupted or not (escalated or beat.kind == "stalled"):
        return ""
    prompts = {name for name, state in states.items() if state.kind == "prompt"}
    turn = next((turn for turn in reversed(position.turns) if turn.source in prompts), None)
    words = turn and last_words(engine.common_dir, turn.commit)
    return quoted(words) if words else ""


def quoted(words: str) -> str:
    """Return an agent's last words as a message shows them."""
    return f"The agent's last words:\n{indent(words, '  ')}"
