"""The jobs that a git remote holds, and the lease under which one worker at a time pushes each."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import gtd
from gtd_drivers.jobs.checkout import Checkout
from gtd_drivers.jobs.locks import repository_lock
from gtd_drivers.jobs.refs import OWN, JobRefs, RefPrefixes, read_jobs, refs_of

_IDENTITY = "refs/gtd/fleet"
_CLAIMS = "refs/gtd/claims/"


class Remote(NamedTuple):
    """A remote of this clone, by its name."""

    checkout: Checkout
    name: str

    @property
    def prefixes(self) -> RefPrefixes:
        """Where this clone keeps what it has fetched."""
        kept = f"refs/gtd/remotes/{self.name}/"
        return RefPrefixes(f"refs/remotes/{self.name}/gtd/", f"{kept}briefs/", f"{kept}new/")

    def identity(self) -> str:
        """Return what tells this repository from others on one server, under whichever URL it was cloned."""
        git = self.checkout.git
        if self.name not in git("remote").split("\n"):
            raise gtd.UsageError(f"this repository has no remote {self.name!r}", "Name one with --remote.")
        if not (listed := git("ls-remote", self.name, _IDENTITY)):
            try:
                self.push({_IDENTITY: self.token()}, {_IDENTITY: ""})
            except gtd.RepositoryError:
                # Another clone may have been first.
                if not git("ls-remote", self.name, _IDENTITY):
                    raise
            listed = git("ls-remote", self.name, _IDENTITY)
        return listed[:12]

    def fetch(self, only: str = "") -> dict[str, JobRefs]:
        """Return the remote's jobs as they are now."""
        # Always a pattern, for which it is no error that nothing matches.
        specs = (f"+{theirs}{only}*:{ours}{only}*" for theirs, ours in zip(OWN, self.prefixes, strict=True))
        plain = "--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"
        with repository_lock(self.checkout):
            self.checkout.git("fetch", *plain, self.name, *specs)
            return read_jobs(self.checkout.git, only, self.prefixes)

    def publish(self, jobs: Sequence[JobRefs]) -> None:
        """Create new jobs on the remote, all or none."""
        if refs := {ref: value for job in jobs for ref, value in refs_of(job).items()}:
            self.push(refs, {job.ref: "" for job in jobs})

    def delete(self, job: JobRefs) -> None:
        """Delete a job, unless its branch has moved since it was fetched."""
        listed = self.checkout.git("ls-remote", self.name, *(prefix + job.name for prefix in (*OWN, _CLAIMS)))
        self.push(dict.fromkeys(listed.split()[1::2], ""), {job.ref: job.tip})
        self.fetch(job.name)

    def push(self, values: Mapping[str, str], expected: Mapping[str, str]) -> None:
        """Set refs in one step, if those `expected` still have these values; an empty value is no ref."""
        leases = (f"--force-with-lease={ref}:{value}" for ref, value in expected.items())
        # A `+` would override the lease.
        specs = (f"{'' if ref in expected else '+'}{value}:{ref}" for ref, value in values.items())
        self.checkout.git("push", "--quiet", "--atomic", "--no-follow-tags", *leases, self.name, *specs)

    def token(self) -> str:
        """Return a commit that nobody else has."""
        return self.checkout.git.note(os.urandom(16).hex())


class Lease:
    """The right to push one job. Taking it ends that of whoever had it, even before the branch has moved."""

    def __init__(self, remote: Remote, name: str) -> None:
        self._remote = remote
        self._claim = {_CLAIMS + name: remote.token()}
        remote.push(self._claim, {})
        if not (job := remote.fetch(name).get(name)):
            raise gtd.RepositoryError(f"{remote.name} has no job {name}")
        self.job = job
        """The job as the remote has it."""
        self.seen = f"refs/gtd/remotes/{remote.name}/seen/{name}"
        """The ref to the remote's tip that this clone's branch has grown from."""

    def push(self, *, new: bool) -> None:
        """Push what has landed since the last time; `new` is whether the sketch still has to."""
        git, job = self._remote.checkout.git, self.job
        tip = git("rev-parse", "--verify", job.ref)
        if (tip, new) == (job.tip, job.new):
            return
        started = {OWN.new + job.name: ""} if job.new and not new else {}
        self._remote.push({job.ref: tip, **self._claim, **started}, {job.ref: job.tip, **self._claim})
        self.job = job._replace(tip=tip, new=new)
        git.move_refs("push", f"update {self.seen} {tip}")
