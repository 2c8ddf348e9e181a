"""Pending changes are exactly what a commit of everything would record."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gtd
from gtd.git.worktree import parse_status

FILTER = "git config filter.x.clean 'head -1' && echo '*.txt filter=x'"
CASES = {
    "echo b >a.txt": ["M a.txt"],
    "git mv a.txt b.txt": ["D a.txt", "A b.txt"],
    "chmod +x a.txt": ["M a.txt"],
    "rm a.txt && ln -s b a.txt": ["M a.txt"],
    "rm a.txt && mkdir a.txt && touch a.txt/b": ["D a.txt", "A a.txt/b"],
    "touch a.txt && mkdir empty": [],
    "echo b >a.txt && git add a.txt && echo a >a.txt": [],
    "echo b >a.txt && git add a.txt && echo c >a.txt": ["M a.txt"],
    "echo b >a.txt && git add a.txt && rm a.txt": ["D a.txt"],
    "touch b && git add b && rm b": [],
    "touch b && git add -N b": ["A b"],
    "touch b && git add -N b && rm b": [],
    "git rm -q --cached a.txt": [],
    "git rm -q --cached a.txt && git add -N a.txt": [],
    "git rm -q --cached a.txt && echo b >a.txt": ["M a.txt"],
    "git rm -q --cached a.txt && echo a.txt >.gitignore": ["A .gitignore", "D a.txt"],
    "git config core.autocrlf true && printf 'a\\r\\n' >a.txt": [],
    "echo '* text=auto' >.gitattributes && printf 'a\\r\\n' >a.txt": ["A .gitattributes"],
    "printf 'a\\r\\n' >a.txt": ["M a.txt"],
    f"{FILTER} >.gitattributes && echo output >>a.txt": ["A .gitattributes"],
    f"mkdir -p ~/.config/git && {FILTER} >~/.config/git/attributes && echo output >>a.txt": [],
    f"{FILTER} >.gitattributes && echo b >a.txt": ["A .gitattributes", "M a.txt"],
    "git init -q inner && git -C inner commit -q --allow-empty -m x": ["A inner"],
    "git init -q m && git -C m commit -q --allow-empty -m x && git add m && git commit -qm m && touch m/x": [],
    "git config status.showUntrackedFiles no && touch b": ["A b"],
}


@pytest.mark.parametrize(("edit", "expected"), CASES.items(), ids=CASES)
def test_pending_changes_are_what_a_commit_records(repo, edit, expected):
    assert repo.bash(edit).returncode == 0
    for one_shot in (False, True):
        changes = gtd.Engine(repo.path, repo.env, one_shot=one_shot).status().position.changes
        assert [f"{status} {path}" for status, path in changes] == expected
    repo.commit("everything")
    recorded = repo.git("diff-tree", "-r", "--name-status", "HEAD~", "HEAD").replace("T\t", "M\t")
    assert recorded.replace("\t", " ").splitlines() == expected


PATHS = st.binary(min_size=1).filter(lambda path: b"\0" not in path and not path.endswith(b"/"))


@given(st.dictionaries(PATHS, st.sampled_from(["??", " M", "A ", "MD", "UU"])))
def test_any_path_comes_out_of_a_status_as_it_went_in(codes):
    listing = b"".join(b"%s %s\0" % (code.encode(), path) for path, code in codes.items())
    assert {os.fsencode(path): code for path, code in parse_status(listing).items()} == codes
