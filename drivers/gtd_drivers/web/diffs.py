"""What changed between two commits: first the list of files, and then each file's lines as the reader comes to it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import gtd
from gtd_drivers.system.git import Git

MAX_FILE_BYTES = 16 * 1024**2

_SUBMODULE = "160000"


class ChangedFile(NamedTuple):
    """`old` and `new` are the ids of its contents, where it has any; the counts are None if git takes it for binary."""

    status: str
    path: str
    old_path: str
    old: str | None
    new: str | None
    added: int | None
    removed: int | None
    remark: str | None
    """A change that its lines do not show."""


class FileLines(NamedTuple):
    """Every line of both versions of a file, and for each one mark: `+`, `-` or a space."""

    marks: str = ""
    lines: tuple[str, ...] = ()
    remark: str | None = None


def changed_files(git: Git, base: str, tip: str) -> list[ChangedFile]:
    """List the files that differ, with renames found."""
    fields = iter(git.names("diff-tree", "-r", "-z", "-M", "--raw", "--numstat", _id(base), _id(tip), "--"))
    described: list[tuple[str, str, str]] = []
    counts: list[list[int | None]] = []
    for field in fields:
        if field.startswith(":"):
            old_path = next(fields)
            described.append((field, old_path, next(fields) if " R" in field else old_path))
        else:
            *numbers, path = field.split("\t", 2)
            counts.append([int(number) if number.isdigit() else None for number in numbers])
            if not path:  # A rename, whose two paths follow.
                next(fields), next(fields)
    return [_changed_file(*file, *count) for file, count in zip(described, counts, strict=True)]


def file_lines(git: Git, old: str | None, new: str | None) -> FileLines:
    """Compare two contents. They go by id and not by path, so that no attribute or diff driver can hide a change."""
    blobs = [_id(blob) for blob in (old, new) if blob]
    if not blobs:
        raise gtd.UsageError("name an old or a new version to show")
    sizes = git("cat-file", "--batch-check=%(objectsize)", stdin="".join(f"{blob}\n" for blob in blobs)).split("\n")
    if not all(map(str.isdigit, sizes)):
        raise gtd.RepositoryError("this file's contents are not in the repository")
    if max(map(int, sizes)) > MAX_FILE_BYTES:
        return FileLines(remark=f"This file is over {MAX_FILE_BYTES // 1024**2} MiB, so it is not shown.")
    if len(set(blobs)) == 1:
        lines = git("cat-file", "blob", blobs[0]).split("\n") if int(sizes[0]) else []
        found = FileLines((" " if old == new else "+" if new else "-") * len(lines), tuple(lines))
    else:
        plain = (
            "--text",
            "--no-color",
            "--no-ext-diff",
            "--no-textconv",
            "--diff-algorithm=myers",
            f"-U{MAX_FILE_BYTES}",
        )
        found = _parse(git("-c", "diff.suppressBlankEmpty=false", "diff", *plain, *blobs, "--"))
    if any("\0" in line for line in found.lines):
        return FileLines(remark=f"A binary file of {int(sizes[-1]):,} bytes.")
    return found if found.lines else FileLines(remark="An empty file.")


def _changed_file(description: str, old_path: str, path: str, added: int | None, removed: int | None) -> ChangedFile:
    old_mode, new_mode, old, new, status = description[1:].split()
    blobs = [blob if int(mode) and mode != _SUBMODULE else None for mode, blob in ((old_mode, old), (new_mode, new))]
    remark = " ".join(_remarks(old_mode, new_mode, new)) or None
    return ChangedFile(status[0], path, old_path, blobs[0], blobs[1], added, removed, remark)


def _remarks(old_mode: str, new_mode: str, new: str) -> Iterator[str]:
    if new_mode == _SUBMODULE:
        yield f"A submodule, now at {new}."
    elif old_mode == _SUBMODULE:
        yield "This was a submodule."
    for mode, kind in (("120000", "a symbolic link"), ("100755", "executable")):
        if new_mode == mode != old_mode:
            yield f"It is now {kind}."
        elif old_mode == mode != new_mode and int(new_mode):
            yield f"It is no longer {kind}."


def _parse(patch: str) -> FileLines:
    rows = patch.partition("\n@@")[2].split("\n")[1:]
    lines = [row for row in rows if not row.startswith("\\")]
    unended = [rows[index - 1][0] for index, row in enumerate(rows) if row.startswith("\\")]
    remark = {"+": "The last line has no line break.", "-": "The last line now ends in a line break."}
    return FileLines(
        "".join(line[0] for line in lines), tuple(line[1:] for line in lines), remark.get("".join(unended))
    )


def _id(text: str) -> str:
    if not re.fullmatch("[0-9a-f]{7,64}", text):
        raise gtd.UsageError(f"{text!r} is not the id of a git object")
    return text
