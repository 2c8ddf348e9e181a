"""Prints what the evidence says of each fake and each honest change in the tests' corpus, in both lanes."""

import tempfile
from pathlib import Path

from benchmarks.timing import Bench
from tests.checks import corpus
from tests.checks.runners import kinds, probes

_GROUPS = {
    "Fakes that touch the test side": corpus.FAKES,
    "Fakes that do not": corpus.UNSEEN,
    "Honest changes that leave the old tests passing, and prove any new behaviour": corpus.HONEST,
    "Other honest changes": corpus.WORTH_TELLING,
}


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="gtd-benchmark-") as directory:
        for title, cases in _GROUPS.items():
            print(f"\n{title}\n\n| Change | Runner | Lane | Findings | Probes |\n|---|---|---|---|---|")
            with_findings = 0
            for name, case in cases.items():
                for lane in ("feature", "quick"):
                    repo = Bench(Path(tempfile.mkdtemp(dir=directory)).resolve(), 1).repo()
                    found = sorted(kinds(corpus.evidence_of(repo, case, quick=lane == "quick")))
                    with_findings += bool(set(found) - {"not-established"}) if cases is corpus.FAKES else bool(found)
                    print(
                        f"| {name} | {case.project} | {lane} | {', '.join(found)} | {len(probes(repo))} |", flush=True
                    )
            print(f"\n{with_findings} of {2 * len(cases)} processes have a finding.")


if __name__ == "__main__":
    main()
