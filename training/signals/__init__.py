"""Trains language/signals.npz from the labelled lines in this folder."""

from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from akira.language import words


class Line(NamedTuple):
    labels: frozenset[str]
    text: str

    @property
    def fifth(self) -> int:
        """Which of five fixed parts the line is in. Lines with the same words share one, and part 0 is held out."""
        return crc32(" ".join(words(self.text)).encode()) % 5


def lines() -> list[Line]:
    rows = (row for path in sorted(Path(__file__).parent.glob("*.txt")) for row in path.read_text("utf-8").splitlines())
    pairs = (row.split(" | ", 1) for row in rows if row.strip())
    return [Line(frozenset(labels.split(",")) - {"none"}, text.replace("\\n", "\n")) for labels, text in pairs]
