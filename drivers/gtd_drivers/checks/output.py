"""What is kept of a suite's output: both its ends, as plain text with no secrets."""

import re

from gtd_drivers.checks.counts import COLOURS
from gtd_drivers.record.capped import Excerpt
from gtd_drivers.record.masking import Secrets

# With the report around them, these stay under 64 KiB.
_HEAD_BYTES = 20_000
_TAIL_BYTES = 40_000
_UNPRINTABLE = COLOURS + rb"|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]"


class SuiteOutput(Excerpt):
    """An excerpt whose text is masked and holds no control characters."""

    def __init__(self, secrets: Secrets) -> None:
        super().__init__(_HEAD_BYTES, _TAIL_BYTES)
        self._secrets = secrets

    @property
    def text(self) -> str:
        if self.left_out:
            # A secret that a cut went through is not recognised, but what is left of it is shorter than the longest.
            margin = self._secrets.longest
            head, tail = self._masked(self._head)[: -margin or None], self._masked(self._tail)[margin:]
            data = b"%s\n[... about %d bytes left out ...]\n\n%s" % (head, self.left_out, tail)
        else:
            data = self._masked(self._head + self._tail)
        return re.sub(rb"\r\n?", b"\n", data).decode(errors="surrogateescape").encode(errors="replace").decode()

    def _masked(self, data: bytes) -> bytes:
        # A mask can be longer than its secret.
        return self._secrets.mask_bytes(re.sub(_UNPRINTABLE, b"", data))[-len(data) - 1000 :]
