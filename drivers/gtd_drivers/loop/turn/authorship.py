"""Whose pending changes they are. A file is the agent's only if its own events show that, and else a person's."""

import os
from collections.abc import Iterable, Mapping, Sequence

import gtd
from gtd_drivers import events
from gtd_drivers.checks.trees import list_worktree
from gtd_drivers.loop.context import Context
from gtd_drivers.loop.stop import Stop
from gtd_drivers.loop.turn.saving import save_pending
from gtd_drivers.system.git import Git


class Authorship:
    """Follows the agent's calls in one turn; what it learns is in the journal, so it holds in a later run too."""

    def __init__(self, context: Context) -> None:
        self._workspace = context.workspace
        self._journal = context.journal
        self._writing: dict[str, tuple[str, ...]] = {}
        self._written: set[str] = set()
        self._others: set[str] = set()

    def agents_files(self) -> set[str]:
        """Return the files that held nobody's edits when the agent wrote them, and that nothing has touched since."""
        return self._untouched(self._journal.record.written)

    async def before_call(self, tip: str) -> None:
        """Take stock of the tree, and save what is pending in it: an agent may destroy that, asked to or not."""
        # From git, since the engine's changes leave out a todo file that holds a note.
        listing = await self._workspace.with_git(list_worktree)
        pending = set(listing.changed)
        self._written = self.agents_files()
        self._others = pending - self._written
        # A file that was ignored is no more to be saved than to be committed.
        if paths := pending.difference(self._once_ignored(pending)):
            await self._workspace.with_git(save_pending, tip, sorted(paths))
        self._journal.update(ignored=sorted({*self._journal.record.ignored, *listing.ignored}))

    def observe(self, event: events.Event) -> None:
        match event:
            case events.ToolStarted(id=use, writes=paths):
                self._written.update(self._writing.pop(use, ()))
                root = self._workspace.root
                self._writing[use] = tuple(os.path.relpath(root / path, root) for path in paths if "\0" not in path)
            case events.ToolEnded(id=use, failed=True):
                self._writing.pop(use, None)

    def after_call(self) -> None:
        self.ascribe(self._written.union(*self._writing.values()) - self._others)
        self._writing.clear()

    def ascribe(self, paths: Iterable[str]) -> None:
        """Take these files as they are now, and no others, for the agent's."""
        self._journal.update(written={path: self._workspace.stamp(path) for path in paths})

    def left_out(self, changes: Sequence[gtd.Change]) -> dict[str, int]:
        """Return, with stamps, the agent's own files that this turn does not commit, and a later one may."""
        own = self.agents_files()
        paths = own.difference(self._once_ignored(own)) | self._untouched(self._journal.record.left_out)
        paths.difference_update(path for _, path in changes)
        return {path: stamp for path in paths if (stamp := self._workspace.stamp(path))}

    def note_stop(self, changes: Sequence[gtd.Change], over: Iterable[str]) -> None:
        """Remember whether the turn stands as one that changed nothing, once these paths are out of the way."""
        self._journal.update(changed_nothing={path for _, path in changes} <= set(over))

    async def require_ignored_files_left_out(self, changes: Sequence[gtd.Change]) -> None:
        """Stop if the turn would commit a file that git ignored before it, unless a person has staged that since."""
        if not (paths := self._once_ignored(path for status, path in changes if status == "A")):
            return
        staged = set(await self._workspace.with_git(Git.names, "ls-files", "-z"))
        if exposed := [path for path in paths if path not in staged]:
            rules = (path for _, path in changes if os.path.basename(path) == ".gitignore")
            self.note_stop(changes, over=(*exposed, *rules))
            raise Stop(
                "refused",
                f"Git ignored these files before the agent's turn, and the turn would commit them:{gtd.rows(exposed)}",
                "Put the ignore rules back (`git diff -- .gitignore` shows what changed), or `git add` the files that "
                "belong in history. Then run again: the turn lands without being paid for twice.",
            )

    def _once_ignored(self, paths: Iterable[str]) -> list[str]:
        """Return those that git ignored when the agent began, but for the ones that an agent itself had made."""
        ignored, left_out = set(self._journal.record.ignored), self._journal.record.left_out
        own = self._untouched(left_out) | self.agents_files().intersection(left_out)
        folders = tuple(path for path in ignored if path.endswith("/"))
        return [path for path in paths if (path in ignored or path.startswith(folders)) and path not in own]

    def _untouched(self, stamps: Mapping[str, int | None]) -> set[str]:
        return {path for path, stamp in stamps.items() if self._workspace.stamp(path) == stamp}
