"""Everything that runs something: the loop that drives a gtd process, and the agents that it hands prompts to."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gtd_drivers import agents, events
    from gtd_drivers.events import Outcome
    from gtd_drivers.fleet.fleet import Fleet
    from gtd_drivers.fleet.job import Job
    from gtd_drivers.fleet.temporal import Temporal
    from gtd_drivers.jobs.status import JobRecord
    from gtd_drivers.loop.gates.answers import Answers
    from gtd_drivers.loop.gates.gate import Gate, note, read_gate
    from gtd_drivers.loop.loop import Loop, run
    from gtd_drivers.loop.settings import Limits
    from gtd_drivers.record.progress import Progress
    from gtd_drivers.system.lock import Busy

__all__ = [
    "Answers",
    "Busy",
    "Fleet",
    "Gate",
    "Job",
    "JobRecord",
    "Limits",
    "Loop",
    "Outcome",
    "Progress",
    "Temporal",
    "agents",
    "events",
    "note",
    "read_gate",
    "run",
]

if not TYPE_CHECKING:
    _HOMES = {
        "Answers": "loop.gates.answers",
        "Busy": "system.lock",
        "Fleet": "fleet.fleet",
        "Gate": "loop.gates.gate",
        "Job": "fleet.job",
        "JobRecord": "jobs.status",
        "Limits": "loop.settings",
        "Loop": "loop.loop",
        "Outcome": "events",
        "Progress": "record.progress",
        "Temporal": "fleet.temporal",
        "note": "loop.gates.gate",
        "read_gate": "loop.gates.gate",
        "run": "loop.loop",
    }

    def __getattr__(name: str) -> object:
        # On demand, so that a command that only reports does not pay for the whole loop.
        from importlib import import_module

        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = import_module(f"{__name__}.{_HOMES.get(name, name)}")
        return getattr(module, name) if name in _HOMES else module
