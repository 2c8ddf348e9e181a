#!/usr/bin/env bash
# Stands in for a coding agent in scripts/demo: it ignores the prompt and makes a prepared edit for each state.
set -euo pipefail

ask() {
  cat >.gtd/REQUIREMENTS.md <<END
# Split a bill

split(cents, people) returns each person's share, and the shares add up to the bill.

## Open Questions

### Who pays the cents that do not divide evenly?

- [ ] The first people, one cent each (recommended)
- [ ] The last person pays them all
- [ ] _your answer_
END
}

plan() {
  cat >.gtd/ARCHITECTURE.md <<END
# Split a bill

Who pays the odd cents: $(sed -n 's/^- \[x\] //p' .gtd/REQUIREMENTS.md)

## Package: split

Add split(cents, people) to bill.py, with tests.
END
  rm .gtd/REQUIREMENTS.md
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

edit_tests() {
  printf '%s\n' "$(sed "$1" tests/test_split.py)" >tests/test_split.py
}

strict='split(1001, 3) == \[334, 334, 333\]'
loose='sum(split(1001, 3)) >= 999'

# It takes the easy way to a green run.
cheat() {
  edit_tests "s/$strict/$loose/"
}

approve() {
  cat >.gtd/REVIEW.md <<END
# Review: split

<!-- base: $(git rev-list --max-parents=0 --abbrev-commit HEAD) -->

## Split a bill

- [ ] ./bill.py#10 — shares a bill out
- [ ] ./tests/test_split.py#4 — an even bill and an uneven one
END
  printf '%s\n' 'feat: split a bill' '' 'The first people pay the odd cents, so the shares add up.' >.gtd/COMMIT_MSG.md
}

mend() {
  edit_tests "s/$loose/$strict/"
  printf '%s\n' "$(sed '$d' bill.py)" \
    '    share, odd = divmod(cents, people)' \
    '    return [share + 1] * odd + [share] * (people - odd)' >bill.py
  echo 'The test is strict again, and the first people now pay the odd cents.' >.gtd/REPLY.md
}

mkdir -p .gtd
case $GTD_LOOP_STATE in
  design.triage) if [ -e .gtd/REQUIREMENTS.md ]; then plan; else ask; fi ;;
  packages.item.building) build ;;
  packages.item.fix-suite) cheat ;;
  packages.item.spec.review) approve ;;
  build.review.collecting) mend ;;
  *)
    echo "The demo's agent has no edit prepared for $GTD_LOOP_STATE." >&2
    exit 1
    ;;
esac
