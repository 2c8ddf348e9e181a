import asyncio
import itertools
import re
from contextlib import asynccontextmanager

import pytest
import pytest_asyncio
from lsprotocol import types
from pytest_lsp import client_capabilities, make_test_lsp_client

from tests.support.repo import BIN, Repo, private_env

pytestmark = pytest.mark.asyncio(loop_scope="module")

REVIEW = """\
# Review: abc
<!-- base: def -->

## Parser 😀

- [x] ./a.txt#3 — read
- [ ] `./my dir/b-c.txt`#12 — a note
  that wraps

## Done

- [x] ./a.txt
"""
QUESTIONS = """\
## Open Questions

### Which store? 😀

- [x] SQLite
- [ ] Postgres, which
  needs a server
- [ ] _your answer_

### Which port?

- [ ] 80

## Answered Questions

### Which language?
"""
OWN_WORKFLOW = """\
modes: {prose: {}}
workflow:
  entry: {default: main}
  machines:
    main:
      entry: wait
      states:
        wait: {actor: human, message: Go, on: {"* **": ask}}
        ask: {actor: human, message: Go, file: notes/ask.txt, mode: qa, on: {"* **": read}}
        read: {actor: human, message: Go, file: REVIEW.md, mode: prose, on: {"* **": wait}}
"""


class Editor:
    """A client that keeps the text of its documents and applies edits as the protocol says."""

    def __init__(self, client, encoding):
        self.client = client
        self.codec, self.unit = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}[
            encoding
        ]
        self.texts = {}
        self.versions = itertools.count()

    async def _published(self, send, params, path):
        send(params)
        # The server answers in order, so once it has answered this it has published.
        await self.outline(path)
        return self.client.diagnostics[path.as_uri()]

    async def type(self, path, text):
        uri, version, is_open = path.as_uri(), next(self.versions), path in self.texts
        self.texts[path] = text
        if not is_open:
            params = types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "markdown", version, text))
            return await self._published(self.client.text_document_did_open, params, path)
        document = types.VersionedTextDocumentIdentifier(version=version, uri=uri)
        params = types.DidChangeTextDocumentParams(document, [types.TextDocumentContentChangeWholeDocument(text)])
        return await self._published(self.client.text_document_did_change, params, path)

    async def save(self, path):
        params = types.DidSaveTextDocumentParams(identifier(path))
        return await self._published(self.client.text_document_did_save, params, path)

    async def close(self, path):
        del self.texts[path]
        params = types.DidCloseTextDocumentParams(identifier(path))
        self.client.text_document_did_close(params)
        await self.client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        return self.client.diagnostics[path.as_uri()]

    async def outline(self, path):
        return await self.client.text_document_document_symbol_async(types.DocumentSymbolParams(identifier(path)))

    async def names(self, path):
        return [symbol.name for symbol in await self.outline(path)]

    async def actions(self, path, line, only=None):
        """Return the text that each action on the line, counted from 1, would leave, by its title."""
        place = types.Position(line - 1, 0)
        params = types.CodeActionParams(identifier(path), types.Range(place, place), types.CodeActionContext([], only))
        offered = await self.client.text_document_code_action_async(params)
        return {action.title: self._edited(path, action.edit.changes[path.as_uri()]) for action in offered}

    async def definition(self, path, line):
        params = types.DefinitionParams(identifier(path), types.Position(line - 1, 0))
        found = await self.client.text_document_definition_async(params)
        return found and (found.uri, found.range.start.line + 1)

    async def open_steering_file(self, *paths):
        params = types.ExecuteCommandParams("gtd.openSteeringFile", [path.as_uri() for path in paths] or None)
        await self.client.workspace_execute_command_async(params)
        return [shown.uri for shown in self.client.shown_documents]

    def covered(self, path, span):
        return self.texts[path][self._offset(path, span.start) : self._offset(path, span.end)]

    @property
    def messages(self):
        return [shown.message for shown in self.client.messages]

    def _offset(self, path, position):
        text = self.texts[path]
        start = [0, *(end.end() for end in re.finditer(r"\r\n|\r|\n", text))][position.line]
        return start + len(text[start:].encode(self.codec)[: position.character * self.unit].decode(self.codec))

    def _edited(self, path, edits):
        text = self.texts[path]
        for edit in sorted(edits, key=lambda edit: -edit.range.start.line):
            start, stop = self._offset(path, edit.range.start), self._offset(path, edit.range.end)
            text = text[:start] + edit.new_text + text[stop:]
        return text


def identifier(path):
    return types.TextDocumentIdentifier(path.as_uri())


@asynccontextmanager
async def session(folder, env, capabilities, *options):
    client = make_test_lsp_client()
    await client.start_io(str(BIN / "gtd"), "lsp", *options, env=env, cwd=env["HOME"])
    try:
        folders = [types.WorkspaceFolder(folder.as_uri(), folder.name)]
        result = await client.initialize_session(types.InitializeParams(capabilities, workspace_folders=folders))
        yield Editor(client, result.capabilities.position_encoding)
    finally:
        await asyncio.wait_for(client.shutdown_session(), 30)
        await client.stop()
    assert client._server.returncode == 0


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, tools):
    home = tmp_path_factory.mktemp("home").resolve()
    return Repo.create(home / "my project é", private_env(home, tools))


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared_editor(workspace):
    async with session(workspace.path, workspace.env, client_capabilities("visual-studio-code"), "--stdio") as editor:
        yield editor


@pytest_asyncio.fixture(loop_scope="module")
async def editor(shared_editor):
    shared_editor.client.messages.clear()
    shared_editor.client.shown_documents.clear()
    yield shared_editor
    for path in list(shared_editor.texts):
        await shared_editor.close(path)


@pytest.fixture
def review(workspace):
    return workspace.path / ".gtd/REVIEW.md"


@pytest.fixture
def questions(workspace):
    return workspace.path / ".gtd/REQUIREMENTS.md"


async def test_findings_are_warnings_that_follow_the_unsaved_text(editor, review):
    assert not await editor.type(review, REVIEW)
    (warning,) = await editor.type(review, REVIEW + "-[x] ./😀.txt")
    assert warning.severity == types.DiagnosticSeverity.Warning
    assert "mistyped checkbox" in warning.message
    assert editor.covered(review, warning.range) == "-[x] ./😀.txt"
    assert not await editor.type(review, REVIEW)
    assert await editor.type(review, "")
    assert not await editor.close(review)
    assert not editor.messages


async def test_a_file_that_gtd_would_not_read_is_one_warning(editor, review):
    (warning,) = await editor.type(review, "x" * (4 * 1024**2 + 1))
    assert "4 MiB" in warning.message


async def test_a_review_outlines_the_chunks_left_to_read(editor, review):
    await editor.type(review, REVIEW)
    (symbol,) = await editor.outline(review)
    assert symbol.name == "Parser 😀 (1/2)"
    assert editor.covered(review, symbol.selection_range) == "## Parser 😀"
    assert editor.covered(review, symbol.range).endswith("that wraps")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
async def test_hunks_are_checked_one_by_one_or_by_the_chunk(editor, review, newline):
    text = REVIEW.replace("read", "re\fad\u2028").replace("\n", newline)
    await editor.type(review, text)
    ticked, unticked = text.replace("[ ]", "[x]"), text.replace("[x]", "[ ]", 1)
    whole = {'gtd: check all hunks in "Parser 😀"': ticked, 'gtd: uncheck all hunks in "Parser 😀"': unticked}
    assert await editor.actions(review, 4) == whole
    assert await editor.actions(review, 6) == {"gtd: uncheck this hunk": unticked, **whole}
    assert await editor.actions(review, 8) == {"gtd: check this hunk": ticked, **whole}
    assert await editor.actions(review, 1) == await editor.actions(review, 99) == {}


async def test_checking_mends_a_mistyped_box(editor, review):
    await editor.type(review, REVIEW + "-[ x]./b.txt\n")
    assert (await editor.actions(review, 13))["gtd: check this hunk"] == REVIEW + "- [x] ./b.txt\n"


async def test_fixing_on_save_ticks_nothing(editor, review):
    await editor.type(review, REVIEW)
    assert await editor.actions(review, 7, only=[types.CodeActionKind.SourceFixAll]) == {}


async def test_a_pointer_leads_to_its_file_and_line(editor, review, workspace):
    await editor.type(review, REVIEW + "- [ ] ./ — nothing\n")
    assert await editor.definition(review, 8) == ((workspace.path / "my dir/b-c.txt").as_uri(), 12)
    assert await editor.definition(review, 12) == ((workspace.path / "a.txt").as_uri(), 1)
    assert await editor.definition(review, 4) is None
    assert await editor.definition(review, 13) is None


async def test_open_questions_are_outlined_with_their_state(editor, questions):
    assert not await editor.type(questions, QUESTIONS)
    assert await editor.names(questions) == ["[answered] Which store? 😀", "[unanswered] Which port?"]
    assert await editor.definition(questions, 5) is None


async def test_picking_an_option_unticks_the_others_of_its_question(editor, questions):
    await editor.type(questions, QUESTIONS)
    unticked = QUESTIONS.replace("[x]", "[ ]")
    picked = {"gtd: pick this option": unticked.replace("[ ] Postgres", "[x] Postgres")}
    assert await editor.actions(questions, 5) == {"gtd: uncheck this option": unticked}
    assert await editor.actions(questions, 6) == await editor.actions(questions, 7) == picked
    assert await editor.actions(questions, 12) == {"gtd: pick this option": QUESTIONS.replace("[ ] 80", "[x] 80")}
    assert await editor.actions(questions, 3) == {}


async def test_other_files_are_left_alone(editor, workspace):
    for name in ("README.md", ".gtd/TODO.md"):
        assert not await editor.type(workspace.path / name, QUESTIONS + "###\n")
        assert await editor.names(workspace.path / name) == []
    untitled = types.DocumentSymbolParams(types.TextDocumentIdentifier("untitled:REVIEW.md"))
    assert not await editor.client.text_document_document_symbol_async(untitled)


async def test_the_workflow_says_which_file_has_which_format(editor, repo):
    repo.write({".gtdrc": OWN_WORKFLOW})
    assert await editor.type(repo.path / "notes/ask.txt", QUESTIONS + "###\n")
    assert not await editor.type(repo.path / "REVIEW.md", "Free prose.")
    assert not editor.messages


async def test_a_change_of_config_takes_effect_without_a_restart(editor, repo):
    moved = repo.path / "docs/read me.md"
    assert not await editor.type(moved, "No review.")
    repo.write({".gtdrc": "vars: {reviewFile: docs/read me.md}"})
    assert await editor.save(moved)


async def test_a_custom_validator_is_not_run_and_the_outline_stays(editor, repo):
    repo.write({".gtdrc": f"modes: {{review: {{validate: touch {repo.path}/ran}}}}"})
    (notice,) = await editor.type(repo.path / ".gtd/REVIEW.md", REVIEW + "-[x] ./b")
    assert notice.severity == types.DiagnosticSeverity.Information
    assert "gtd validate" in notice.message
    assert await editor.names(repo.path / ".gtd/REVIEW.md") == ["Parser 😀 (1/2)", "Done (1/2)"]
    assert not repo.exists("ran")


async def test_a_broken_config_is_one_message_each_time_it_breaks(editor, repo):
    file = repo.path / ".gtd/REVIEW.md"
    for times, config in [(1, "vars: ["), (1, "vars: {}"), (2, "vars: [")]:
        repo.write({".gtdrc": config})
        assert await editor.type(file, "No review.")
        assert not await editor.type(file, REVIEW)
        assert len(editor.messages) == times
    assert ".gtdrc" in editor.messages[0]


async def test_a_review_outside_any_repository_is_known_by_its_name(editor, tmp_path):
    await editor.type(tmp_path / "REVIEW.md", REVIEW)
    assert await editor.definition(tmp_path / "REVIEW.md", 6) == ((tmp_path / "a.txt").as_uri(), 3)
    assert not editor.messages


async def test_a_repository_without_commits_has_its_steering_files(editor, repo):
    repo.git("checkout", "-q", "--orphan", "unborn")
    await editor.type(repo.path / ".gtd/ARCHITECTURE.md", QUESTIONS)
    assert len(await editor.outline(repo.path / ".gtd/ARCHITECTURE.md")) == 2
    assert not editor.messages


async def test_the_command_names_the_todo_file_before_any_process_and_creates_nothing(editor, workspace):
    assert await editor.open_steering_file() == [(workspace.path / ".gtd/TODO.md").as_uri()]
    assert not workspace.exists(".gtd")


async def test_the_command_follows_the_process_of_the_given_file(editor, repo):
    repo.commit("Add a workflow", {".gtdrc": OWN_WORKFLOW})
    assert await editor.open_steering_file(repo.path / "a.txt") == []
    assert editor.messages == ["gtd: the state wait has no steering file"]
    repo.land({"a.txt": "changed\n"})
    assert await editor.open_steering_file(repo.path / "a.txt") == [(repo.path / "notes/ask.txt").as_uri()]


async def test_the_command_outside_a_repository_is_a_message(editor, tmp_path):
    assert await editor.open_steering_file(tmp_path) == []
    (message,) = editor.messages
    assert "repository" in message


async def test_a_plain_utf8_client_gets_its_own_columns_and_what_it_cannot_show_as_a_message(workspace, review):
    capabilities = types.ClientCapabilities(general=types.GeneralClientCapabilities(position_encodings=["utf-8"]))
    async with session(workspace.path, workspace.env, capabilities) as editor:
        text = REVIEW + "\xa0-\xa0[ ] ./b\r\n-[x] ./😀\r\n"
        (warning,) = await editor.type(review, text)
        assert warning.range.end.character == len("-[x] ./😀".encode())
        assert (await editor.actions(review, 13))["gtd: check this hunk"] == text.replace("[ ] ./b", "[x] ./b")
        todo = (workspace.path / ".gtd/TODO.md").as_uri()
        assert await editor.open_steering_file() == [todo]
        del editor.client.protocol.fm.features[types.WINDOW_SHOW_DOCUMENT]
        assert await editor.open_steering_file() == [todo]
        assert editor.messages == [f"gtd: the steering file is {workspace.path / '.gtd/TODO.md'}"]
