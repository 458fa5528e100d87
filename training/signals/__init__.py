"""Trains language/signals.npz from the labelled lines in this folder."""

from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from akira.language import detect, words


class Line(NamedTuple):
    labels: frozenset[str]
    text: str
    code: str
    fifth: int
    """Which of five fixed parts the line is in. Lines with the same words share one, and part 0 is held out."""


def lines(folder: str = ".") -> list[Line]:
    paths = sorted((Path(__file__).parent / folder).glob("*.txt"))
    rows = (row for path in paths for row in path.read_text("utf-8").splitlines())
    pairs = (row.split(" | ", 1) for row in rows if row.strip())
    return [_line(labels, text.replace("\\n", "\n")) for labels, text in pairs]


def _line(labels: str, text: str) -> Line:
    fifth = crc32(" ".join(words(text)).encode()) % 5
    return Line(frozenset(labels.split(",")) - {"none"}, text, detect(text) or "pt", fifth)
