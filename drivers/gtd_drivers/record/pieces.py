"""Masking text that comes in pieces, any of which may end in the middle of a secret."""

from gtd_drivers.record.masking import Secrets
from gtd_drivers.system.children import Sink


class MaskedPieces:
    """A sink that hands each piece on at once, but for an end that may be the start of a secret."""

    def __init__(self, secrets: Secrets, sink: Sink) -> None:
        self._secrets = secrets
        self._sink = sink
        self._held = b""

    def __call__(self, piece: bytes) -> None:
        data = self._secrets.mask_bytes(self._held + piece)
        cut = len(data) - self._secrets.unfinished(data)
        self._held = data[cut:]
        if cut:
            self._sink(data[:cut])

    def flush(self) -> None:
        """Hand on what was held back; call it when the text has ended."""
        held, self._held = self._held, b""
        if held:
            self._sink(held)
