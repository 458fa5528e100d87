"""Words and patterns of each language.

A language is a folder beside this file, named by its ISO 639-1 code, with one TOML file for each job.
"""

import re
import threading
import tomllib
import unicodedata
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import Stemmer

_WORD = re.compile(r"[^\W_]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_stemming = threading.Lock()  # a Snowball stemmer keeps state while it works


@cache
def lexicon(job: str) -> dict[str, dict[str, Any]]:
    """The contents of `<code>/<job>.toml`, by language code."""
    paths = {folder.name: folder / f"{job}.toml" for folder in files(__name__).iterdir() if folder.is_dir()}
    return {code: tomllib.loads(path.read_text("utf-8")) for code, path in sorted(paths.items()) if path.is_file()}


def fold(text: str) -> str:
    """Lower case and without accents, as people type in a hurry."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold()))


def words(text: str) -> list[str]:
    """The folded words of `text`."""
    return _WORD.findall(fold(text))


@cache
def stopwords(code: str | None = None) -> frozenset[str]:
    """The folded function words of one language, or of all."""
    chosen = [data for name, data in lexicon("common").items() if code in (None, name)]
    return frozenset(word for data in chosen for word in words(data["stopwords"]))


@cache
def _stemmer(code: str) -> Any:
    return Stemmer.Stemmer(lexicon("common")[code]["stemmer"], 0)


@lru_cache(maxsize=50_000)
def stem(word: str, code: str) -> str:
    """The Snowball stem of a lower-case word."""
    with _stemming:
        return str(_stemmer(code).stemWord(word))


@cache
def _telltales() -> dict[str, frozenset[str]]:
    """For each language, the everyday words that no other one has."""
    known = {code: stopwords(code) | set(words(data["everyday"])) for code, data in lexicon("common").items()}
    return {code: own.difference(*(known[other] for other in known if other != code)) for code, own in known.items()}


def detect(text: str) -> str | None:
    """The code of the language that `text` is in, or None where it gives no clear sign."""
    lowered, found = text.lower(), words(text)
    votes = {
        code: sum(word in telltales for word in found)
        + any(letter in lowered for letter in lexicon("common")[code]["letters"])
        for code, telltales in _telltales().items()
    }
    best, *others = sorted(votes, key=votes.__getitem__, reverse=True)
    return best if all(votes[best] > votes[other] for other in others) else None
