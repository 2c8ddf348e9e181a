"""The live page of a process, and the diagram of a workflow."""
