"""Listeners that show a run's status in the pane of a terminal multiplexer."""

from gtd_herdr.reporters import Herdr, PaneReporter, Tmux, detect

__all__ = ["Herdr", "PaneReporter", "Tmux", "detect"]
