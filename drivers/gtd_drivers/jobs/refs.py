"""Jobs as git holds them: a branch each, and beside it a brief, which says what was asked and where it belongs."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import gtd
from gtd_drivers.system.git import HEADS, Git

_MAX_NAME = 60


class RefPrefixes(NamedTuple):
    """The prefixes of the refs that make up a set of jobs."""

    branches: str = f"{HEADS}gtd/"
    briefs: str = "refs/gtd/briefs/"
    new: str = "refs/gtd/new/"
    """Marks the jobs whose sketch has yet to land: the branch alone looks like that of one which came to nothing."""


OWN = RefPrefixes()


class Brief(NamedTuple):
    """How a job's process starts; `onto` names the branch that it was made from, if HEAD was on one."""

    sketch: str = ""
    entry: str | None = None
    variables: Mapping[str, str] = {}
    onto: str | None = None


class JobRefs(NamedTuple):
    """A job as its refs were when they were read; `brief` and `base` are commits, or None if the brief is lost."""

    name: str
    tip: str
    brief: str | None = None
    base: str | None = None
    new: bool = False
    """Whether its sketch has yet to land."""
    onto: str | None = None
    """The branch that it started from."""

    @property
    def ref(self) -> str:
        return OWN.branches + self.name

    @property
    def branch(self) -> str:
        return self.ref.removeprefix(HEADS)


def name_for(stem: str) -> str:
    """Return the nearest to a file's stem that can name both a branch and a folder; empty if nothing is left."""
    from unicodedata import normalize

    name = re.sub(r"(?:[^\w.-]|\.{2,})+", "-", normalize("NFC", stem)).lstrip(".-")[:_MAX_NAME].rstrip(".-")
    return re.sub(r"\.lock$", "-lock", name)


def read_jobs(git: Git, only: str = "", prefixes: RefPrefixes = OWN) -> dict[str, JobRefs]:
    """Return the jobs by name, from one call of git."""
    fields = "%(refname)%00%(objectname) %(parent)%00%(upstream)%00%(subject)%00%(trailers:key=Gtd-History,unfold)%00"
    listing = git("for-each-ref", f"--format={fields}", *(prefix + only for prefix in prefixes))
    rows = [row.split("\0") for row in f"{listing}\n".split("\0\n")[:-1]]
    ids = {ref: commits.split() for ref, commits, *_ in rows}
    # A brief is one line of JSON, so its subject is the whole of it.
    subjects = {ref: subject for ref, _, _, subject, _ in rows}
    jobs = {}
    for ref, _, upstream, subject, squashes in rows:
        name, tip = ref.removeprefix(prefixes.branches), ids[ref][0]
        if "/" in name:
            continue
        if brief := ids.get(prefixes.briefs + name):
            onto = _onto(subjects[prefixes.briefs + name])
            jobs[name] = JobRefs(name, tip, brief[0], brief[-1], prefixes.new + name in ids, onto)
        # With no brief, a branch is a job if it holds a process and is not someone's copy of a remote's job.
        elif prefixes == OWN and not upstream and (subject.startswith("gtd(") or squashes):
            jobs[name] = JobRefs(name, tip)
    return jobs


def _onto(brief: str) -> str | None:
    try:
        return Brief(**json.loads(brief)).onto
    except (ValueError, TypeError):
        return None  # `read_brief` reports the damage, for this job alone.


def read_job(git: Git, name: str) -> JobRefs:
    """Return one job, or raise that there is none."""
    return named(read_jobs(git, only=name), [name])[0]


def named(jobs: Mapping[str, JobRefs], names: Iterable[str]) -> list[JobRefs]:
    """Return the jobs that a person has named, each once."""
    wanted = dict.fromkeys(names)
    if unknown := [name for name in wanted if name not in jobs]:
        raise no_such_job(unknown[0])
    return [jobs[name] for name in wanted]


def no_such_job(name: str) -> gtd.UsageError:
    return gtd.UsageError(f"there is no job {name!r}", "`gtd-fleet status` lists the jobs.")


def read_brief(git: Git, job: JobRefs) -> Brief:
    """Return what a job was asked to do, or an empty brief if that is lost."""
    if not job.brief:
        return Brief()
    try:
        return Brief(**json.loads(git("cat-file", "commit", job.brief).partition("\n\n")[2]))
    except (ValueError, TypeError) as error:
        raise gtd.RepositoryError(f"the brief of {job.name}, the commit {job.brief}, is damaged") from error


def write_brief(git: Git, brief: Brief, base: str) -> str:
    """Return a commit that holds the brief, on top of the one that the job starts from."""
    return git.note(json.dumps(brief._asdict()), base)


def without_jobs(git: Git, briefs: Mapping[str, Brief], existing: Mapping[str, JobRefs]) -> dict[str, Brief]:
    """Return the briefs that have no job yet; a name that stands for anything else is an error."""
    branches = git("for-each-ref", "--format=%(refname:lstrip=3)", OWN.branches).splitlines()
    # Some file systems know no case.
    taken = {name.partition("/")[0].casefold(): name for name in (*branches, *existing)}
    for name, brief in briefs.items():
        if not (other := taken.get(name.casefold())):
            continue
        if other not in existing:
            raise gtd.UsageError(f"the branch gtd/{other} is in the way of the job {name}", "Choose another name.")
        if other != name or read_brief(git, existing[other]).sketch.strip() != brief.sketch.strip():
            hint = f"Choose another name, or first `gtd-fleet remove {other}`."
            raise gtd.UsageError(f"there is a job {other} already, with another sketch", hint)
    return {name: brief for name, brief in briefs.items() if name not in existing}


def draft_jobs(git: Git, briefs: Mapping[str, Brief], base: str) -> list[JobRefs]:
    """Return new jobs that no ref names yet."""
    return [
        JobRefs(name, base, write_brief(git, brief, base), base, True, brief.onto) for name, brief in briefs.items()
    ]


def refs_of(job: JobRefs) -> dict[str, str]:
    """Return the value of each ref that the job has."""
    values = job.tip, job.brief, job.new and job.brief
    return {prefix + job.name: value for prefix, value in zip(OWN, values, strict=True) if value}


def make_jobs(git: Git, jobs: Sequence[JobRefs]) -> None:
    """Create the refs of these jobs, all or none."""
    # A brief may be left from a job whose branch was deleted by hand.
    moves = (
        f"{'create' if ref == job.ref else 'update'} {ref} {value}"
        for job in jobs
        for ref, value in refs_of(job).items()
    )
    git.move_refs("make the job", *moves)
