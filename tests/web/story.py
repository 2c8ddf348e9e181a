"""A small project, and what the stand-in agent does to it in the bundled workflow."""

import json
import sys
from pathlib import Path

from tests.support.repo import write_executable

SKETCH = "Let people split the bill, tip included. Nobody should pay a cent too much."

BILL = '''"""A restaurant bill. All amounts are in cents."""

from dataclasses import dataclass, field


@dataclass
class Item:
    name: str
    cents: int
    quantity: int = 1


@dataclass
class Bill:
    items: list[Item] = field(default_factory=list)
    tip_percent: int = 0

    def add(self, name: str, cents: int, quantity: int = 1) -> None:
        if cents < 0:
            raise ValueError(f"{name} cannot cost less than nothing")
        self.items.append(Item(name, cents, quantity))

    def subtotal(self) -> int:
        return sum(item.cents * item.quantity for item in self.items)

    def tip(self) -> int:
        return (self.subtotal() * self.tip_percent + 99) // 100

    def total(self) -> int:
        return self.subtotal() + self.tip()
'''
SPLIT = '''
    def split(self, people: int) -> list[int]:
        """Return each person's share. The first people pay the odd cents."""
        if people < 1:
            raise ValueError("a bill needs someone to pay it")
        share, odd = divmod(self.total(), people)
        return [share + 1] * odd + [share] * (people - odd)
'''
TEST_TOTAL = """from bill import Bill, Item


def test_the_total_counts_every_item():
    assert Bill([Item("soup", 450, 2), Item("tea", 300)]).total() == 1200


def test_the_tip_is_rounded():
    assert Bill([Item("soup", 451)], tip_percent=10).tip() == 46
"""
TEST_SPLIT = """from bill import Bill, Item


def test_an_even_bill_is_shared_equally():
    assert Bill([Item("pizza", 900)]).split(3) == [300, 300, 300]


def test_the_first_people_pay_the_odd_cents():
    assert Bill([Item("pizza", 1001)]).split(3) == [334, 334, 333]
"""
PROJECT = {
    "bill.py": BILL,
    "tests/test_total.py": TEST_TOTAL,
    "pytest.ini": "[pytest]\npythonpath = .\n",
    ".gitignore": "__pycache__/\n.pytest_cache/\n",
}

QUESTIONS = """# Split a bill

`Bill.split(people)` returns each person's share of the total, tip included. The shares add up to the bill.

## Open Questions

### Who pays the cents that do not divide evenly?

A bill of $10.01 among three leaves two cents over.

- [ ] The first people, one cent each (recommended)
- [ ] The last person pays them all
- [ ] _your answer_

### May someone leave out the tip?

- [ ] No, everyone shares it (recommended)
- [ ] Yes, with `split(people, tippers=…)`
- [ ] _your answer_
"""
PLAN = "# Split a bill\n\nAdd `Bill.split`.\n\n## Package: Split\n\nAdd it, with tests.\n"
GUIDE = """# Review: work

<!-- base: start -->

## Split the bill

- [ ] ./bill.py#32 — `split` shares out the total; the odd cents go to the first people, one each
- [ ] ./tests/test_split.py — an even bill and an uneven one

## Round the tip to the nearest cent

It was always rounded up, which overcharged by up to a cent.

- [ ] ./bill.py#27 — half a cent and more rounds up
- [ ] ./tests/test_total.py#9 — expected the old rounding, so I changed it on purpose

## Assumptions

- Everyone shares the tip.
"""
MESSAGE = "feat: split a bill among people\n\nThe first people pay the odd cents, so the shares add up.\n"
BUILT = BILL.replace("+ 99", "+ 50") + SPLIT
WORK = {
    "bill.py": BUILT,
    "tests/test_split.py": TEST_SPLIT,
    "tests/test_total.py": TEST_TOTAL.replace("== 46", "== 45"),
}
FIRST_TRY = WORK | {"bill.py": BUILT.replace("[share + 1] * odd", "[share] * odd")}
REPLY = "> Call it diners.\n\nI renamed `people` to `diners`.\n"

MOVES = {
    "design.triage": [
        {"say": "Two product choices are open.", "files": {".gtd/REQUIREMENTS.md": QUESTIONS}},
        {"say": "That settles it.", "files": {".gtd/REQUIREMENTS.md": None, ".gtd/ARCHITECTURE.md": PLAN}},
    ],
    "packages.item.building": [
        {"say": "I will add `split` to **Bill**, and then test it.", "files": FIRST_TRY, "hold": "go"}
    ],
    "packages.item.fix-suite": [{"say": "The odd cents were lost.", "files": {"bill.py": BUILT}}],
    "packages.item.spec.review": [{"files": {".gtd/REVIEW.md": GUIDE, ".gtd/COMMIT_MSG.md": MESSAGE}}],
    "build.review.collecting": [{"files": {"bill.py": BUILT.replace("people", "diners"), ".gtd/REPLY.md": REPLY}}],
}


def quick(files, **move):
    """Return the move of an agent that makes a change in the quick lane."""
    return {"files": files | {".gtd/COMMIT_MSG.md": "feat: change it\n"}, **move}


def direct(repo, moves):
    """Put the stand-in agent on the repository's PATH, with these moves."""
    home = Path(repo.env["HOME"])
    (home / "moves.json").write_text(json.dumps(moves))
    write_executable(home / "bin/claude", f'exec "{sys.executable}" -S "{Path(__file__).with_name("agent.py")}"')
    repo.env |= {"GTD_LOOP_AGENT": "claude", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
