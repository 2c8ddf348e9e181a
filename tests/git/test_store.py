"""One contract for both ways of reading refs, commits and blobs."""

from contextlib import ExitStack

import pytest

from gtd import Engine, RepositoryError
from gtd.git.command import ReadOnlyGit
from gtd.git.libgit2 import Libgit2Store
from gtd.git.repository import find_directories
from gtd.git.store import GitStore

NAMES = ["a space", "line\nbreak", "ends\r", "not-utf8-\udcff", "é", "-dash", "x missing"]


@pytest.fixture(params=["git", "libgit2"])
def store(request, repo):
    with ExitStack() as stack:
        yield (
            GitStore(find_directories(repo.path, repo.env), ReadOnlyGit(repo.path, repo.env), stack)
            if request.param == "git"
            else Libgit2Store.open(repo.path / ".git")
        )


def test_refs_are_read_loose_packed_and_symbolic(repo, store):
    head, own = repo.head, "refs/worktree/gtd"
    repo.git("branch", "caf\udce9")
    repo.git("pack-refs", "--all")
    repo.git("update-ref", f"{own}/plain", head)
    repo.git("symbolic-ref", f"{own}/dangling", "refs/heads/gone")
    names = ["HEAD", "refs/heads/caf\udce9", f"{own}/plain", f"{own}/dangling", f"{own}/absent"]
    assert [store.ref(name) for name in names] == [head, head, head, None, None]
    assert [store.symbolic_ref(name) for name in names] == ["refs/heads/trunk", None, None, "refs/heads/gone", None]


def test_commits_follow_the_first_parent(repo, store):
    first, tree = repo.head, repo.git("rev-parse", "HEAD^{tree}")
    side = repo.git("commit-tree", "-m", "side", "-p", first, tree)
    message = "merge → é\n\n" + "long\n" * 30_000
    merge = repo.git(
        "commit-tree", "-p", first, "-p", side, tree, stdin=message, env={"GIT_AUTHOR_DATE": "@86400 +0100"}
    )
    top, root = store.commits(merge)
    assert top == (merge, tree, (first, side), 86400, message)
    assert (root.id, root.parents, root.message) == (first, (), "initial\n")


@pytest.mark.parametrize(("encoding", "text"), [("ISO-8859-1", "café\n"), ("no-such-encoding", "caf\ufffd\n")])
def test_a_message_in_any_encoding_is_text(repo, store, encoding, text):
    commit = repo.git("-c", f"i18n.commitEncoding={encoding}", "commit-tree", "HEAD^{tree}", stdin="caf\udce9\n")
    assert next(store.commits(commit)).message == text


def test_files_and_folders_of_any_name_are_read(repo, store):
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    (repo.path / "module").mkdir()
    head = repo.commit("more", {f"{name}/{name}": b"\0\xff\n" for name in NAMES})
    assert sorted(store.entries(head, "")) == sorted(["a.txt", "module", *NAMES])
    for name in NAMES:
        assert (store.blob(head, f"{name}/{name}"), list(store.entries(head, name))) == (b"\0\xff\n", [name])
    assert [store.blob(head, path) for path in ("absent", "é", "a.txt/below", "module", "no\nsuch")] == [None] * 5
    assert [list(store.entries(head, path)) for path in ("absent", "a.txt", "module")] == [[]] * 3


def test_a_missing_commit_is_an_error(store):
    with pytest.raises(RepositoryError):
        next(store.commits("1" * 40))


def test_a_missing_blob_is_an_error_and_no_absent_file(repo, store):
    blob = repo.git("rev-parse", "HEAD:a.txt")
    repo.write({f".git/objects/{blob[:2]}/{blob[2:]}": None})
    with pytest.raises(RepositoryError):
        store.blob(repo.head, "a.txt")


@pytest.mark.parametrize("one_shot", [False, True])
def test_a_landing_moves_the_branch_that_an_alias_stands_for(repo, one_shot):
    repo.git("symbolic-ref", "refs/heads/alias", "refs/heads/trunk")
    repo.git("symbolic-ref", "HEAD", "refs/heads/alias")
    repo.write({"b.txt": "b\n"})
    repo.apply(Engine(repo.path, repo.env, one_shot=one_shot).land())
    assert (len(repo.subjects("trunk")), repo.git("symbolic-ref", "refs/heads/alias")) == (2, "refs/heads/trunk")
