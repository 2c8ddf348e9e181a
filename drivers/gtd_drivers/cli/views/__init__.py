"""What the commands print: of a run, of a fleet, and of its status."""
