"""The words of a text, folded and stemmed, and each language's data."""

import re
import threading
import tomllib
import unicodedata
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import Stemmer

from akira.language.caches import of_text

_PLAIN_WORD = re.compile(r"[a-z0-9]+")
# Marks that writers may leave out: accents, and the vowel points of Hebrew and Arabic. Cyrillic "й" keeps its mark.
_OPTIONAL_MARK = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u0652](?<!и\u0306)")
_SYMBOL_RUN = re.compile(r"(?:[^\w\x00-\u02ff]|[\uff9e\uff9f]){16,}")
_stemming = threading.Lock()  # A Snowball stemmer keeps state while it works.


@cache
def lexicon(job: str) -> dict[str, dict[str, Any]]:
    """The contents of `<code>/<job>.toml`, by language code."""
    paths = {folder.name: folder / f"{job}.toml" for folder in files("akira.language").iterdir() if folder.is_dir()}
    return {code: tomllib.loads(path.read_text("utf-8")) for code, path in sorted(paths.items()) if path.is_file()}


def fold(text: str) -> str:
    """Lower case and without accents, as people type in a hurry."""
    if text.isascii():
        return text.lower()
    text = _SYMBOL_RUN.sub(_without_marks, text)
    return unicodedata.normalize("NFC", _OPTIONAL_MARK.sub("", unicodedata.normalize("NFKD", text).casefold()))


def _without_marks(run: re.Match[str]) -> str:
    """No script stacks this many marks, and Unicode normalisation takes quadratic time to sort them."""
    return run[0].translate({ord(sign): None for sign in set(run[0]) if unicodedata.category(sign)[0] in "ML"})


def words(text: str) -> list[str]:
    """The folded words of `text`."""
    folded = fold(text)
    return (_PLAIN_WORD if folded.isascii() else _any_word()).findall(folded)


@cache
def _any_word() -> re.Pattern[str]:
    """To `re`, the vowel signs of Indian and South-East Asian scripts are no letters, yet they tell words apart."""
    blocks = (*range(0x0600, 0x1D00), *range(0xA800, 0xAC00))
    signs = "".join(sign for sign in map(chr, blocks) if unicodedata.category(sign)[0] == "M")
    return re.compile(rf"[^\W_]+(?:[{signs}]+[^\W_]*)*")


@cache
def stopwords(code: str | None = None) -> frozenset[str]:
    """The folded function words of one language, or of Portuguese and English together."""
    chosen = [data for name, data in lexicon("common").items() if name in ([code] if code else ["pt", "en"])]
    return frozenset(word for data in chosen for word in words(data["stopwords"]))


@lru_cache(maxsize=256)
def stemmer(code: str) -> Any:
    """Snowball's stemmer for a language code, or None if it has none."""
    try:
        return Stemmer.Stemmer(code, 0)
    except (KeyError, UnicodeError):
        return None


@of_text(50_000)
def stem(word: str, code: str) -> str:
    """The Snowball stem of a lower-case word."""
    with _stemming:
        return str(stemmer(code).stemWord(word))
