"""A long text as passages: runs of whole sentences, each long enough to answer from."""

import re
from collections.abc import Iterator

LONGEST = 280
SHORTEST = 100

_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|(?<=[。！？])|\n\s*")


def passages(text: str) -> list[str]:
    """They make up the whole text, in order. A short text is one passage."""
    found, start, reached = [], 0, 0
    for end in _ends(text) if len(text) > LONGEST + SHORTEST else ():
        if end - start > LONGEST and reached - start >= SHORTEST and len(text) - reached >= SHORTEST:
            found.append(text[start:reached])
            start = reached
        reached = end
    return [*found, text[start:]]


def _ends(text: str) -> Iterator[int]:
    """Where a passage may end: after a sentence, or between the words of one that is too long to fit."""
    start = 0
    for end in (*(match.end() for match in _SENTENCE_END.finditer(text)), len(text)):
        while end - start > LONGEST + SHORTEST:
            start = text.rfind(" ", start + SHORTEST, start + LONGEST) + 1 or start + LONGEST
            yield start
        yield (start := end)
