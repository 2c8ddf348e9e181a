"""Plays the bundled workflow on a `Repo`, in process: scripts really run, and agents and people are functions.

    play_until(repo, "build.review.await-review", packages=2)
    play_until(repo, "idle", moves={"build.review.await-review": once(comment("Shorter, please."))})

A move takes the `Player` and edits the tree. It may return files to write, as `Repo.write` takes them.
"""

import shlex
from pathlib import Path

AGENT_CMD = f"bash {shlex.quote(str(Path(__file__).with_name('agent.sh')))}"
"""A value for GTD_LOOP_AGENT_CMD that plays the same parts as `Player`."""

TEST_COMMAND = "test ! -e broken"
"""Red while a file named `broken` exists; the default fix removes it."""

MESSAGE = "feat: build the sketch"
REVIEW = "build.review.await-review"
QUICK_REVIEW = "quick.await-review"
QUESTION = "\n## Open Questions\n\n### Which colour?\n\n- [ ] Red\n- [ ] Blue\n- [ ] _your answer_\n"
MAX_BEATS = 300


class Player:
    """Unless the repository has a config or GTD_TESTCOMMAND, `TEST_COMMAND` is put in its environment."""

    def __init__(self, repo, *, packages=1, moves=None, usage=None, short=False):
        if not any(repo.path.glob(".gtdrc*")):
            repo.env.setdefault("GTD_TESTCOMMAND", TEST_COMMAND)
        self.repo = repo
        self.engine = repo.engine
        self.packages = packages
        self.defaults = DEFAULTS | (SHORTCUTS if short else {})
        """With `short`, the agent takes every shortcut that the prompts offer."""
        self.moves = dict(moves or {})
        self.usage = usage
        """What each agent turn spends."""
        self.beats = []
        """Every beat played so far."""
        self.beat = None

    @property
    def visited(self):
        return [beat.position.state for beat in self.beats]

    @property
    def vars(self):
        return self.beat.position.vars

    def enter(self, state, variables=None):
        self.repo.apply(self.engine.enter(state, variables))
        return self

    def act(self, beat=None):
        """Do what the beat asks, without landing it."""
        self.beat = beat or self.engine.next()
        self.beats.append(self.beat)
        state = self.beat.position.state
        assert self.beat.kind != "stalled", self.beat.content
        if state in self.moves:
            self.repo.write(self.moves[state](self) or {})
        elif self.beat.kind != "capture":
            self.default()

    def default(self):
        """Make the usual move: run the script, do the agent's part, sketch, answer, sign off or change nothing."""
        if self.beat.kind == "script":
            result = self.repo.bash(self.beat.content)
            assert result.returncode == 0, result.stdout + result.stderr
        elif move := self.defaults.get(self.beat.position.state):
            self.repo.write(move(self) or {})

    def step(self, beat=None):
        """Play one beat and land it."""
        self.act(beat)
        return self.repo.apply(self.engine.land(self.usage if self.beat.kind == "prompt" else None))

    def until(self, state):
        """Play at least one beat, and stop on arriving at the state; return its beat."""
        beat = None
        for _ in range(MAX_BEATS):
            landing = self.step(beat)
            beat = self.engine.next()
            if beat.position.state == state:
                return beat
            assert landing.outcome in ("turn", "attempt"), f"never reached {state}: {self.visited}"
        raise AssertionError(f"never reached {state}: {self.visited}")


def play_until(repo, state, *, entry=None, **options):
    """Play from where the repository rests, or from `entry`, to the next arrival at `state`; return the player."""
    player = Player(repo, **options)
    if entry:
        player.enter(entry)
    if entry != state:
        player.until(state)
    return player


def once(*moves):
    """Return a move that makes these in turn, one a visit, and the usual one after that."""
    waiting = list(moves)
    return lambda player: waiting.pop(0)(player) if waiting else player.default()


def writing(files):
    """Return a move that only writes these files."""
    return lambda player: files


def also(files):
    """Return a move that makes the usual one and then writes these files."""
    return lambda player: player.default() or files


def comment(text):
    """Return a move that adds a remark to the review."""
    return lambda player: _append(player, player.vars["reviewFile"], f"\n{text}\n")


def ask(player):
    """Write the phase's document, with an open question."""
    player.default()
    return _append(player, player.beat.position.file, QUESTION)


def approve(player):
    """Find nothing to do about a review round."""
    return {player.vars["reviewRawFile"]: None}


def sign_off(player):
    file = player.vars["reviewFile"]
    return {file: player.repo.read(file).replace("- [ ]", "- [x]")}


def _append(player, file, text):
    return {file: (player.repo.read(file) if player.repo.exists(file) else "") + text}


def _remove(player, *files):
    return {file: None for file in files if player.repo.exists(file)}


def _document(player):
    return {player.beat.position.file: f"# Plan\n\nWritten at {player.beat.position.tip}.\n"}


def _answer(player):
    file = player.beat.position.file
    return {file: player.repo.read(file).replace("- [ ]", "- [x]", 1)}


def _decompose(player):
    names = (f"{player.vars['packagesDir']}/{number:03}.md" for number in range(1, player.packages + 1))
    return dict.fromkeys(names, "# Package\n") | {player.vars["architectureFile"]: None}


def _build(player):
    package = Path(player.repo.read(player.vars["nextFile"]).strip())
    return _append(player, f"built/{package.stem}.txt", "built\n")


def _review(player):
    text = "# Review: work\n\n<!-- base: start -->\n\n## The work\n\n- [ ] ./built/001.txt#1 — built\n"
    return {player.vars["reviewFile"]: text}


def _plan(player):
    sections = "".join(f"\n## Package: part {number}\n\nBuild it.\n" for number in range(1, player.packages + 1))
    plan = f"# Plan\n\nWritten at {player.beat.position.tip}.\n{sections}"
    return {player.vars["architectureFile"]: plan} | _remove(player, player.vars["requirementsFile"])


def _judge(player):
    package = player.beat.position.package
    return _review(player) | _word(player) if package.number == package.total else {}


def _mend(player):
    return _append(player, "built/remark.txt", "mended\n") | {player.vars["replyFile"]: "> The remark\n\nMended.\n"}


def _word(player):
    return {player.vars["commitMsgFile"]: f"{MESSAGE}\n"}


def _fix(player):
    return _remove(player, "broken")


DEFAULTS = {
    "idle": lambda player: {player.vars["todoFile"]: "Build it.\n"},
    "design.triage": _document,
    "design.gate.answer": _answer,
    "architecture.author": lambda player: _document(player) | _remove(player, player.vars["requirementsFile"]),
    "architecture.gate.answer": _answer,
    "architecture.decompose": _decompose,
    "packages.item.building": _build,
    "packages.item.fix-suite": _fix,
    "packages.item.fix-spec": lambda player: {player.vars["specFeedbackFile"]: None},
    "build.fix": _fix,
    "build.review.fix": _fix,
    "build.review.reviewing": _review,
    REVIEW: sign_off,
    "build.review.collecting": lambda player: _document(player) | approve(player),
    "build.squashing": _word,
    "quick.building": lambda player: _append(player, "built/quick.txt", "built\n") | _word(player),
    "quick.fix": _fix,
    "quick.wording": _word,
    QUICK_REVIEW: sign_off,
}
SHORTCUTS = {
    "design.triage": _plan,
    "architecture.author": _plan,
    "packages.item.spec.review": _judge,
    "build.review.reviewing": lambda player: _review(player) | _word(player),
    "build.review.collecting": _mend,
}
