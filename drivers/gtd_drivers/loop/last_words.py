"""What the agent said last, where it gave up: that is usually the reason."""

from textwrap import indent

import gtd
from gtd_drivers.record.transcripts import last_words


def with_last_words(engine: gtd.Engine, config: gtd.Config, beat: gtd.Beat) -> gtd.Beat:
    """Return the beat, with the agent's last words added if it is a stall or the gate after its last try."""
    states, position = config.workflow.states, beat.position
    escalated = any(state.retry and state.retry.otherwise == position.state for state in states.values())
    if position.interrupted or not (escalated or beat.kind == "stalled"):
        return beat
    prompts = {name for name, state in states.items() if state.kind == "prompt"}
    turn = next((turn for turn in reversed(position.turns) if turn.source in prompts), None)
    if not (words := turn and last_words(engine.common_dir, turn.commit)):
        return beat
    return beat._replace(content=f"{beat.content.rstrip()}\n\nThe agent's last words:\n{indent(words, '  ')}\n")
