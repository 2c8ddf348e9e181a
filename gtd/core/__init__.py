"""Pure decisions: a snapshot of the repository and a workflow in, a beat or a plan out."""
