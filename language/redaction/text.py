"""The form of a text in which secrets are sought, and what stands in their place."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

MASK = "\x00"
"""Stands for each character of a placeholder, so that a second pass takes it for a value and never for a label."""

_PLACEHOLDER = re.compile(r"\[redacted:[a-z][a-z0-9_]{0,31}\]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_ACCENTED = re.compile("[A-Za-z][\u0300-\u036f]{1,2}")
_INVISIBLE = re.compile("(?<=[!-~])[\u00ad\u200b-\u200f\u2060\ufeff]{1,4}(?=[!-~])")
_DISGUISED = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff]")
_LETTERS_ONLY = bytes(code if ord("a") <= code <= ord("z") else ord(" ") for code in range(256))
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
    words: list[str]
    """The runs of letters in `plain`."""


def placeholder(kind: str) -> str:
    return f"[redacted:{kind}]"


def composed(text: str) -> str:
    """`text` with its accents joined to their letters, and nothing invisible inside its words.

    Normalising the whole text would take quadratic time on a stack of combining marks.
    """
    if text.isascii() or not _DISGUISED.search(text):
        return text
    return _ACCENTED.sub(lambda found: unicodedata.normalize("NFC", found[0]), _INVISIBLE.sub("", text))


def read(text: str) -> Text:
    typed = _PLACEHOLDER.sub(lambda found: MASK * len(found[0]), text) if "[redacted:" in text else text
    plain = flatten(typed)
    return Text(typed, plain, words_of(plain))


def words_of(plain: str) -> list[str]:
    """Labels are in ASCII once flattened, so this need not know other scripts."""
    return plain.encode("ascii", "replace").translate(_LETTERS_ONLY).decode().split()


def flatten(text: str) -> str:
    """Unlike `language.fold`, this keeps every character in its place, so that a span fits both forms."""
    return (text if text.isascii() else _NOT_ASCII.sub(lambda run: "".join(map(_flat, run[0])), text)).lower()


@lru_cache(maxsize=4096)
def _flat(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    base = unicodedata.normalize("NFKD", character)[0].lower()[0]
    return _QUOTES.get(character) or _BY_CATEGORY.get(unicodedata.category(character), base)
