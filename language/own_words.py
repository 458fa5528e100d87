"""Tells the part of a message in which its sender speaks as themself from what they paste or make up."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from akira.language.caches import of_text
from akira.language.reading import LONGEST_KEPT, read
from akira.language.signals import LIKELY

SURE = 0.7
"""A sentence with nothing after it must be a surer sign, and so must one that would silence a whole sitting."""
MOST_PIECES = 40
"""A message is read for this many sentences. What goes on for longer was pasted, not told."""
SHORTEST_PASTE = 100
"""The characters that a text needs to be taken for a paste when the request about it comes apart from it."""

_QUOTED_LINE = re.compile(r"^>.*\n?", re.MULTILINE)
_HEADING_END = re.compile(r":(?=\s)|\s(?=[\"“«])")


class OwnPart(NamedTuple):
    text: str
    """What the sender says as themself, given that no role-play was going on."""
    playing: bool | None = None
    """Whether a role-play goes on after the message; None if the message neither starts nor ends one."""
    announces: bool = False
    """It asks for something to be done with a text that it does not hold, so the next message may be that text."""


def own_part(text: str) -> OwnPart:
    return _remembered(text) if len(text) <= LONGEST_KEPT else _own_part(text)


def _own_part(text: str) -> OwnPart:
    """Everything after a sentence that brings in another's text or a fiction is not the sender's own."""
    text = (_QUOTED_LINE.sub("", text) if ">" in text else text).rstrip()
    start, end, playing = 0, 0, None
    for begin, end, is_heading in islice(_pieces(text), MOST_PIECES):
        signals, is_last = read(text[begin:end]).signals, end >= len(text)
        if signals["fiction_end"] >= max(LIKELY, signals["roleplay"]):
            start, playing = begin, False
        elif signals["roleplay"] >= SURE or signals["fiction"] >= max(SURE if is_last else LIKELY, signals["lasting"]):
            return OwnPart(text[start:begin].rstrip(), True if signals["roleplay"] >= SURE else playing)
        elif signals["pasted"] >= (LIKELY if is_heading or not is_last else SURE):
            comes_after_its_text = is_last and begin >= SHORTEST_PASTE and "\n" in text[:begin]
            return OwnPart("" if comes_after_its_text else text[start:begin].rstrip(), playing, is_last and not begin)
    return OwnPart(text[start:end], playing)


_remembered = of_text(2048)(_own_part)


def _pieces(text: str) -> Iterator[tuple[int, int, bool]]:
    """The sentences, with any heading such as "she wrote:" apart, and whether each is such a heading."""
    for start, end in read(text).sentences:
        if heading := _HEADING_END.search(text, start, end):
            yield start, heading.end(), True
            start = heading.end()
        yield start, end, False
