"""Many jobs at once: who runs when, within one budget, on this machine or through Temporal."""
