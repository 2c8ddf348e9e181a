"""What stops a commit in any state of any workflow, until a person has dealt with it."""

import posixpath
import re
from collections.abc import Sequence

from gtd.core import visibility
from gtd.core.rest import Rest
from gtd.core.values import Change, Commit
from gtd.core.wording import rows
from gtd.errors import Refusal, RefusalCode

_SECRET_NAME = (
    r"\.env(rc)?([._~-].*)?|.+\.env|[._]netrc|\.(pypirc|pgpass|git-credentials|htpasswd|s3cfg|dockercfg|vault-token)"
    r"|\.?credentials(\.(json|toml|ya?ml))?|client_secrets?.*\.json|id_(rsa|dsa|ecdsa|ed25519)(_\w+)?"
    r"|.+\.(p12|pfx|ppk|jks)"
)
_SAMPLE_NAME = r"(^|[._-])(example|sample|template|tmpl|tpl|dist|defaults?|schema)s?([._-]|$)"
# Ordinary files, unless they hold this.
_SECRET_CONTENT = {
    r".+\.(pem|key|asc|p8)(\.(bak|old|orig)|~)?": rb"PRIVATE KEY",
    r"id_(rsa|dsa|ecdsa|ed25519).+|[^.]+[_-](key|rsa|ed25519)": rb"PRIVATE KEY",
    r"\.(npmrc|yarnrc\.yml)": rb"(?i)(_auth|_password|authToken)\s*[=:]\s*[\"']?[^\s\"'$]",
    r".*service[_-]?account.*\.json": rb"PRIVATE KEY",
}


def require_settled_git(rest: Rest) -> None:
    """Refuse while git is in the middle of something."""
    if operation := rest.snapshot.operation:
        way_out = "git bisect reset" if operation == "bisect" else f"git {operation} --abort"
        raise Refusal(
            "unfinished-operation", f"a git {operation} is unfinished", f"Finish it, or end it with `{way_out}`."
        )
    if conflicts := rest.snapshot.worktree.conflicts:
        raise Refusal(
            "unfinished-operation",
            f"these files have unresolved conflicts:{rows(conflicts)}",
            "Resolve them, and `git add` them.",
            conflicts,
        )


def require_clean(rest: Rest, code: RefusalCode, doing: str) -> None:
    """Refuse to replace the working tree while it holds anything that no commit does."""
    if not rest.pending:
        return
    head, stash = rest.head, "git stash --include-untracked"
    if head.in_window:  # There a stash would take all of the work under review.
        stash = f"git reset -q {head.tip[:12]} && git switch -q {head.switch_target} && {stash}"
    raise Refusal(
        code,
        f"{doing} would overwrite uncommitted changes:{rows(rest.pending)}",
        f"Set them aside first:\n  {stash}",
        [path for _, path in rest.pending],
    )


def commit_rows(commits: Sequence[Commit]) -> str:
    return rows([f"{commit.id[:7]} {commit.message.partition(chr(10))[0]}" for commit in commits])


def interruption(rest: Rest) -> Refusal | None:
    """Return the refusal that ordinary commits on top of the process bring about."""
    if not (above := rest.process.above):
        return None
    return Refusal(
        "interrupted",
        f"the process is interrupted by ordinary commits:{commit_rows(above)}",
        "Go on with it, taking them in, with `gtd resume | bash`; or end it, keeping them, with `gtd abandon | bash`.",
    )


def require_committable(rest: Rest) -> None:
    """Refuse where a new turn would be misread, or would not be the process's next."""
    rules = visibility.hiding_rules(rest)  # First, while git is still at work on the snapshot.
    require_settled_git(rest)
    if refusal := interruption(rest):
        raise refusal
    visibility.require_visible(rest, rules)


def require_storable(rest: Rest, changes: Sequence[Change]) -> None:
    """Refuse changes that would leak a secret, or that a commit would hold only in name."""
    _require_no_secret(rest, changes)
    nested = [change.path for change in rest.snapshot.worktree.submodules if change in changes]
    if not (new := [path for path in nested if not _is_gitlink(rest, path)]):
        return
    declared = rest.reader.declared_submodules()
    if paths := [path for path in new if path not in declared]:
        raise Refusal(
            "nested-repository",
            f"these folders have their own .git, so a commit would hold none of their files:{rows(paths)}",
            "To keep the files, move each folder's .git away, and `git rm --cached` the folder if it is staged.\n"
            "Or make it a submodule with `git submodule add`, or add it to .gitignore.",
            paths,
        )


def _is_gitlink(rest: Rest, path: str) -> bool:
    directory, name = posixpath.split(path)
    entry = rest.reader.entries(rest.head.tip, directory).get(name)
    return entry is not None and entry.mode == "160000"


def _require_no_secret(rest: Rest, changes: Sequence[Change]) -> None:
    """Refuse to commit what looks like a secret and was never staged."""
    untracked = rest.snapshot.worktree.untracked
    if paths := [path for _, path in changes if path in untracked and _is_secret(rest, path)]:
        raise Refusal(
            "secret",
            f"these untracked files look like secrets, and would be committed:{rows(paths)}",
            "Add them to .gitignore, or `git add` them if they do belong in history.",
            paths,
        )


def _is_secret(rest: Rest, path: str) -> bool:
    name = posixpath.basename(path).lower()
    if re.fullmatch(_SECRET_NAME, name, re.DOTALL):
        return not re.search(_SAMPLE_NAME, name)
    telltale = next((content for names, content in _SECRET_CONTENT.items() if re.fullmatch(names, name)), None)
    # Of a link, git records only where it points.
    return bool(telltale and not rest.reader.is_link(path) and re.search(telltale, rest.reader.file(path) or b""))
