"""The form of a text in which secrets are sought, and what stands in their place."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

MASK = "\x00"
"""Stands for each character of a placeholder, so that a second pass takes it for a value and never for a label."""

_PLACEHOLDER = re.compile(r"\[redacted:[a-z][a-z0-9_]{0,31}\]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_BY_CATEGORY = {"Zs": " ", "Cf": " ", "Pd": "-", "So": " "}
_QUOTES = {"“": '"', "”": '"', "«": '"', "»": '"', "„": '"', "‘": "'", "’": "'"}


class Span(NamedTuple):
    start: int
    end: int
    kind: str


class Text(NamedTuple):
    """A text in two forms of the same length."""

    typed: str
    plain: str
    """In lower case, without accents, with ASCII digits, spaces, dashes and quotes."""


def placeholder(kind: str) -> str:
    return f"[redacted:{kind}]"


def read(text: str) -> Text:
    typed = _PLACEHOLDER.sub(lambda found: MASK * len(found[0]), text)
    return Text(typed, flatten(typed))


def flatten(text: str) -> str:
    return _NOT_ASCII.sub(lambda found: _flat(found[0]), text).lower()


@lru_cache(maxsize=4096)
def _flat(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    base = unicodedata.normalize("NFKD", character)[0].lower()[0]
    return _QUOTES.get(character) or _BY_CATEGORY.get(unicodedata.category(character), base)
