"""The agents that a loop can hand its prompts to."""

from gtd_drivers.agents.protocol import (
    Activity,
    Agent,
    Failure,
    FailureKind,
    Permissions,
    Result,
    Said,
    Spent,
    Task,
    ToolEnded,
    ToolStarted,
)

__all__ = [
    "Activity",
    "Agent",
    "Failure",
    "FailureKind",
    "Permissions",
    "Result",
    "Said",
    "Spent",
    "Task",
    "ToolEnded",
    "ToolStarted",
]
