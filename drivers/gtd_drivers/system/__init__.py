"""What the drivers need of the machine: child processes, git, locks, state files and the environment."""
