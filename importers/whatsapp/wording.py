"""The words that WhatsApp itself writes: in the languages that Akira speaks, and in `locales.toml` for the rest."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from akira.language import lexicon

DIRECTION_MARKS = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufeff"
_UNMARKED = dict.fromkeys(map(ord, DIRECTION_MARKS))


def unmarked(text: str) -> str:
    return text if text.isascii() else text.translate(_UNMARKED)


@cache
def _tables() -> list[dict[str, Any]]:
    others = tomllib.loads((files(__package__) / "locales.toml").read_text("utf-8"))
    return [*lexicon("exports").values(), others]


def phrases(name: str) -> list[str]:
    """One list, from every language."""
    return [phrase for table in _tables() for phrase in table.get(name, ())]


def by_kind(name: str) -> dict[str, str]:
    """The kind of message that each word of one table stands for, from every language."""
    return {word: kind for table in _tables() for kind, words in table.get(name, {}).items() for word in words}
