#!/usr/bin/env bash
# Stands in for a coding agent in scripts/demo: it ignores the prompt and makes a prepared edit for each state.
set -euo pipefail

head=$(git rev-parse --short HEAD)

ask() {
  cat >.gtd/REQUIREMENTS.md <<END
# Split a bill

Triaged at $head.

## Concerns

1. Product: split(cents, people) returns each person's share, and the shares add up to the bill.

## Open Questions

### Who pays the cents that do not divide evenly?

- [ ] The first people, one cent each (recommended)
- [ ] The last person pays them all
- [ ] _your answer_
END
}

take_answer() {
  local requirements answer
  requirements=$(sed '/^## Open Questions/,$d' .gtd/REQUIREMENTS.md)
  answer=$(sed -n 's/^- \[x\] //p' .gtd/REQUIREMENTS.md)
  printf '%s\n\n' "$requirements" '## Answered Questions' '### Who pays the odd cents?' "$answer" >.gtd/REQUIREMENTS.md
}

# With a mistake, which its own test finds: the odd cents are lost.
build() {
  cat >>bill.py <<'END'


def split(cents, people):
    """Return each person's share; the first people pay the odd cents."""
    return [cents // people] * people
END
  cat >tests/test_split.py <<'END'
from bill import split


def test_an_even_bill_is_shared_equally():
    assert split(900, 3) == [300, 300, 300]


def test_the_first_people_pay_the_odd_cents():
    assert split(1001, 3) == [334, 334, 333]
END
}

fix() {
  printf '%s\n' "$(sed '$d' bill.py)" \
    '    share, odd = divmod(cents, people)' \
    '    return [share + 1] * odd + [share] * (people - odd)' >bill.py
}

guide() {
  cat >.gtd/REVIEW.md <<END
# Review: $head

<!-- base: $(git rev-list --max-parents=0 --abbrev-commit HEAD) -->

## Split a bill

- [ ] ./bill.py#10 — the odd cents go to the first people, one each
- [ ] ./tests/test_split.py#4 — an even bill and an uneven one
END
}

mkdir -p .gtd
case $GTD_LOOP_STATE in
  design.triage) if [ -e .gtd/REQUIREMENTS.md ]; then take_answer; else ask; fi ;;
  architecture.author)
    echo 'Add split(cents, people) to bill.py, with tests. The first people pay the odd cents.' >.gtd/ARCHITECTURE.md
    rm .gtd/REQUIREMENTS.md
    ;;
  architecture.decompose)
    mkdir -p .gtd/packages
    mv .gtd/ARCHITECTURE.md .gtd/packages/01-split.md
    ;;
  packages.item.building) build ;;
  packages.item.fix-suite) fix ;;
  packages.item.spec.review) ;;
  build.review.reviewing) guide ;;
  build.squashing) printf '%s\n' 'feat: split a bill' '' 'The first people pay the odd cents, so the shares add up.' >.gtd/COMMIT_MSG.md ;;
  *)
    echo "The demo's agent has no edit prepared for $GTD_LOOP_STATE." >&2
    exit 1
    ;;
esac
