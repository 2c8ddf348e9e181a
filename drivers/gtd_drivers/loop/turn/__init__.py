"""An agent's turn: calling the agent, telling its work from a person's, and landing it."""
