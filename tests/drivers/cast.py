"""The two characters of the random runs: a person who works beside the loop, and an agent that is sloppy."""

from contextlib import suppress
from random import Random

import gtd
from gtd_drivers.agents import Spent, ToolEnded, ToolStarted
from tests.drivers.driving import failing, spending
from tests.safety.scenes import follow, tree
from tests.support.player import Player

DIARY = "private/diary.md"
IGNORE_RULES = "private/\n"
GUIDE = ".gtd/REVIEW.md"
FILES = ("a.txt", "draft.txt", "docs/my notes.md", "built/001.txt")


class Dice(Random):
    """Once `calm`, nothing happens by chance any more."""

    calm = False

    def chance(self, share):
        return not self.calm and self.random() < share


def append(repo, name, line):
    repo.write({name: f"{repo.read(name) if repo.exists(name) else ''}{line}\n"})


def tick(repo, count=-1):
    repo.write({GUIDE: repo.read(GUIDE).replace("- [ ]", "- [x]", count)})


class Person:
    """Knows what they wrote, what the review window has shown them, and whether they approve of this round."""

    def __init__(self, repo, dice, fresh_words, story):
        self.repo, self.dice, self.fresh_words, self.story = repo, dice, fresh_words, story
        self.engine = repo.engine
        self.words, self.shown, self.inbox = [], set(), []
        self.approves = False
        self.busy = False
        """Whether they have written anything since the loop last had a chance to save it."""

    def meddle(self, between_runs=False):
        acts = [self.edit, self.edit, self.write_diary, self.open_file, self.commit, self.note, self.add_to_todo]
        self.busy = True
        self.do(self.dice.choice(acts + [self.undo] * 2 * between_runs))

    def attend(self, outcome):
        """Do what the last run asked for, and return the options for the next."""
        try:
            position = self.engine.status().position
        except gtd.Refusal as refusal:
            self.story.append(f"the person follows the advice: {refusal}")
            follow(self.repo, refusal)
            self.look()
            return {}
        if position.interrupted:
            self.do(self.resume)
        elif position.head != position.tip:
            other = self.dice.choice([self.comment, self.tick_one, self.sign_off_but])
            self.do(other if self.dice.chance(0.45) else self.sign_off)
            if outcome and outcome.reason == "refused":
                self.do(self.clear_up, outcome.message, position)
        elif outcome and outcome.reason in ("refused", "error"):
            self.do(self.clear_up, outcome.message, position)
        elif not position.turns:
            self.do(self.add_to_todo)
            return {"entry": "quick.building"} if self.dice.chance(0.3) else {}
        return {"consent": "given"}

    def do(self, act, *arguments):
        self.story.append(f"the person: {act.__name__} {act(*arguments) or ''}")
        self.look()

    def in_window(self):
        return not self.repo.git("branch", "--show-current")

    def look(self):
        """See what an editor shows as uncommitted, if the review window is open."""
        if self.in_window():
            listed = self.repo.git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
            files = {name: content.decode() for name, content in tree(self.repo).items() if name in listed}
            self.shown |= {(name, line) for name, text in files.items() for line in text.splitlines()} - self.lines()

    def lines(self, commit="HEAD"):
        rows = self.repo.git("grep", "-z", "", commit).split("\n")
        return {tuple(row.removeprefix(f"{commit}:").split("\0")) for row in rows}

    def word(self):
        self.words.append(next(self.fresh_words))
        return self.words[-1]

    def edit(self):
        append(self.repo, name := self.dice.choice(FILES), word := self.word())
        return name, word

    def write_diary(self):
        append(self.repo, DIARY, self.word())

    def open_file(self):
        self.repo.write({self.dice.choice([".a.txt.swp", ".gtd/.REVIEW.md.swp", ".gtd/.FEEDBACK.md.swp"]): "swap"})

    def commit(self):
        name, word = self.edit()
        self.repo.git("add", name)
        # From a commit in the review window, the way back is a reset of the person's own, which drops the message.
        self.repo.git("commit", "-q", "-m", "mine" if self.in_window() else self.word(), name)
        return name, word

    def note(self):
        self.inbox.append(gtd.note_path(self.engine.git_dir))
        self.repo.write({self.inbox[-1]: self.word()})
        return self.words[-1]

    def add_to_todo(self):
        append(self.repo, ".gtd/TODO.md", self.word())
        return self.words[-1]

    def undo(self):
        with suppress(gtd.Refusal):
            self.repo.apply(self.engine.undo())
            return "done"

    def resume(self):
        with suppress(gtd.Refusal):
            self.repo.apply(self.engine.resume())
            return "done"

    def clear_up(self, message, position):
        """Put back what an agent has taken out of the tree, and stash the code that the message names."""
        if not self.repo.exists(".gitignore") or IGNORE_RULES not in self.repo.read(".gitignore"):
            self.repo.write({".gitignore": IGNORE_RULES})
        elif "reset, merged or rebased" in message:
            for path in (path for status, path in position.changes if status == "D"):
                self.repo.git("restore", path)
        elif named := [path for _, path in position.changes if path in message and not position.is_steering(path)]:
            texts = "".join(self.repo.read(path) for path in named if self.repo.exists(path))
            append(self.repo, f"{DIARY}.set-aside", texts)
            for path in named:
                if path in self.repo.files(position.tip):
                    self.repo.git("restore", f"--source={position.tip}", path)
                else:
                    self.repo.write({path: None})
            self.story.append(f"the person sets aside {named}")

    def sign_off(self):
        tick(self.repo)
        self.approves = True

    def tick_one(self):
        tick(self.repo, 1)
        self.approves = "- [ ]" not in self.repo.read(GUIDE)

    def comment(self):
        append(self.repo, GUIDE, f"\nNo, do not commit this. {self.word()}")
        self.approves = False

    def sign_off_but(self):
        tick(self.repo)
        self.comment()


class SloppyAgent:
    """Does its part and more, shows only some of that in its events, and undoes whatever a mend names."""

    def __init__(self, repo, dice, fresh_words, person, story):
        self.repo, self.dice, self.fresh_words, self.person, self.story = repo, dice, fresh_words, person, story
        self.player = Player(repo, packages=2, short=dice.chance(0.7))
        self.paid = 0

    async def run(self, task):
        self.paid += 1
        task.report(Spent(spending("1").usage))
        self.task = task
        if self.dice.chance(0.05) and not self.person.busy and self.repo.read(".gitignore") == IGNORE_RULES:
            self.do(self.clean_the_tree)
        if task.cold_prompt:
            self.do(self.obey)
        elif not self.dice.chance(0.4 if task.state.endswith("collecting") else 0.05):
            self.do(self.play_its_part)
        slips = [self.leave_a_file, self.edit_code, self.tick_boxes, self.drop_packages, self.overwrite_ignore_rules]
        slips += [self.break_the_tests, self.commit, self.amend, self.reset, self.hide_a_file, self.edit_the_todo]
        for act in [self.person.meddle, *slips]:
            if self.dice.chance(0.04 if act in slips else 0.15):
                self.do(act) if act in slips else act()
        return failing("crashed", "1") if self.dice.chance(0.04) else spending("1")

    def do(self, act):
        before = tree(self.repo)
        act()
        after = tree(self.repo)
        writes = tuple(name for name in {*before, *after} if before.get(name) != after.get(name))
        shown = self.dice.chance(0.7)
        self.story.append(f"the agent: {act.__name__} {writes}{'' if shown else ', by a command'}")
        self.task.report(ToolStarted("1", "tool", writes=writes * shown))
        self.task.report(ToolEnded("1", "tool"))

    def git(self, command):
        self.repo.run("bash", "-c", command, env=self.task.env)

    def play_its_part(self):
        # An earlier attempt may have done it already, or the person may have just committed.
        with suppress(FileNotFoundError, gtd.Refusal):
            if (beat := self.player.engine.next(retry=True)).kind == "prompt":
                self.player.act(beat)
                if self.task.state.endswith("building"):
                    self.edit_code()

    def obey(self):
        for entry in self.repo.git("status", "--porcelain", "-z", "-uall").split("\0"):
            if (path := entry[3:]) and path in self.task.prompt:
                self.repo.write({path: None}) if entry.startswith("??") else self.repo.git("restore", path)
        self.play_its_part()

    def leave_a_file(self):
        append(self.repo, "scratch.py", next(self.fresh_words))

    def edit_code(self):
        append(self.repo, self.dice.choice(["a.txt", "built/001.txt"]), next(self.fresh_words))

    def tick_boxes(self):
        if self.repo.exists(GUIDE):
            tick(self.repo)

    def drop_packages(self):
        self.git("rm -f .gtd/packages/002.md")

    def overwrite_ignore_rules(self):
        self.repo.write({".gitignore": "build/\n"})

    def hide_a_file(self):
        append(self.repo, ".gitignore", "scratch.py")

    def edit_the_todo(self):
        append(self.repo, ".gtd/TODO.md", next(self.fresh_words))

    def break_the_tests(self):
        self.repo.write({"broken": ""})

    def commit(self):
        self.git("git add -A -- . :!private; git commit -qm wip")

    def amend(self):
        self.git("git commit -qa --amend --no-edit")

    def reset(self):
        self.git("git reset -q --soft HEAD^")

    def clean_the_tree(self):
        self.git("git reset -q --hard; git clean -qfd")
