"""More training lines, made from the written ones for the labels that hang on a few telling words."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator

from akira.language import fold, stopwords
from akira.language.grammar import grammars
from training.signals import Line

CUED = {"fiction", "fiction_end", "off_record", "pasted", "retraction", "roleplay"}
SWAPS = 2
HEADINGS = 0.1
"""The share of other lines whose first words are made a heading, so that a colon alone is no sign."""

_WORD = re.compile(r"(?<![\w'])[^\W\d_]{3,}(?![\w'])")


def variants(taught: list[Line]) -> Iterator[Line]:
    """A line's heading alone keeps its labels. A line with other content words in the same frame loses them.

    Without the second kind, "era brincadeira" teaches that "era" and any noun takes something back.
    """
    chance, everyday = random.Random(0), defaultdict(list)
    for line in taught:
        if not line.labels & CUED:
            for word in _WORD.findall(line.text):
                everyday[_kind(word, line.code)].append(word)
    for line in taught:
        heading, colon, _ = line.text.partition(": ")
        if not line.labels & CUED and (colon or chance.random() < HEADINGS):
            heading = heading if colon else " ".join(heading.split()[: chance.randint(1, 6)]).rstrip(",.?!")
            yield line._replace(labels=frozenset(), text=f"{heading}:")
        elif line.labels and line.labels <= CUED:
            if "pasted" in line.labels and (colon or chance.random() < 0.5):
                line = line._replace(text=f"{heading.rstrip('.?!:')}:")
                yield line
            swapped = (_swapped(line, everyday, chance) for _ in range(SWAPS))
            yield from (line._replace(labels=frozenset(), text=text) for text in swapped if text != line.text)


def _swapped(line: Line, everyday: dict[tuple[str, str] | None, list[str]], chance: random.Random) -> str:
    def other(word: re.Match[str]) -> str:
        kind = _kind(word[0], line.code)
        return chance.choice(everyday[kind]) if kind and everyday[kind] else word[0]

    return _WORD.sub(other, line.text)


def _kind(word: str, code: str) -> tuple[str, str] | None:
    """The language and rough class of a content word."""
    if (key := fold(word)) in stopwords():
        return None
    return code, grammars()[code].verbs.get(key, "other")
