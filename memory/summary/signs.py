"""Finds the signs that `summary.toml` lists: of feelings, of manner, and of what a user knows."""

import re
from functools import cache

from akira.language import fold, lexicon

NEGATION_REACH = 20
"""Characters before a feeling in which a "not" cancels it."""


class _Patterns:
    def __init__(self, code: str) -> None:
        data = lexicon("summary")[code]
        self.signs = {name: re.compile(rf"\b(?:{each})\b") for name, each in data["signs"].items()}
        self.emotions = {name: re.compile(rf"\b(?:{each})\b") for name, each in data["emotions"].items()}
        self.any = re.compile(rf"\b(?:{'|'.join([*data['signs'].values(), *data['emotions'].values()])})\b")
        self.negation = re.compile(rf"\b(?:{data['negation']})(?: \w+){{0,2}} $")
        self.emoji = {
            emoji: name
            for each in lexicon("summary").values()
            for name, row in each.get("emoji", {}).items()
            for emoji in row
        }


@cache
def _patterns(code: str) -> _Patterns:
    return _Patterns(code)


def _as_listed(text: str) -> str:
    return fold(text).replace("’", "'")


def evades(text: str, code: str) -> bool:
    """Whether a reply says that it has no answer."""
    return _patterns(code).signs["evades"].search(_as_listed(text)) is not None


def signs(text: str, code: str) -> set[str]:
    """The names of the signs and emotions in a text of bounded length."""
    patterns, folded = _patterns(code), _as_listed(text)
    found = set() if text.isascii() else {patterns.emoji[each] for each in patterns.emoji.keys() & set(text)}
    if not patterns.any.search(folded):
        return found
    found.update(name for name, pattern in patterns.signs.items() if pattern.search(folded))
    for name, pattern in patterns.emotions.items():
        match = pattern.search(folded)
        if match and not patterns.negation.search(folded, max(match.start() - NEGATION_REACH, 0), match.start()):
            found.add(name)
    return found
