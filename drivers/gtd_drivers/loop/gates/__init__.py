"""Where a process waits for a person: what they can do there, and how a run learns of it."""
