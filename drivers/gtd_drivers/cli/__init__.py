"""The commands `gtd-loop` and `gtd-fleet`: their options and their terminal views."""
