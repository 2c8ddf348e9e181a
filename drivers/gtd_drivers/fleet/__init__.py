"""Many jobs at once: who runs when, within one budget, on this machine or through Temporal.

`Fleet` hands out a `Job` for each name, and both leave the work to the job's `JobHost`: `local` or `temporal.host`.
The local host's `Scheduler`, or a Temporal worker, then drives the job with a `JobRun`, which opens the loop.
"""
