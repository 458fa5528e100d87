"""Words as index terms.

A short message does not show whether it is Portuguese or English, and people leave accents out. So those two share one
analyser, in which a term depends on the folded word alone. Every other language has an analyser of its own.
"""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache, partial

import Stemmer

from akira.language import fold, lexicon, stem, stemmer, stopwords, words
from akira.language.caches import of_text

REVISION = 2
"""Raise this when a change to the code alters any term, so that indexes are rebuilt."""
LONGEST_WORD = 40
SHORTEST_ROOT = 2

# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words, and Korean joins particles to them.
_UNSPACED = re.compile("([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]+)")
_WORD_BY_ITSELF = re.compile("[\u3400-\u9fff]|^[\uac00-\ud7a3]")
_STRETCHED = re.compile(r"([^\W\d])\1{2,}")


@dataclass(frozen=True, slots=True)
class Analyser:
    """Turns the texts of one language into terms."""

    version: str
    """Changes whenever the terms would."""
    term: Callable[[str], str]
    """The term of one folded word."""
    skipped: frozenset[str] = frozenset()

    def terms(self, text: str) -> list[str]:
        """The content words of `text` as terms, in order and with repeats."""
        return list(map(self.term, self.content_words(text)))

    def content_words(self, text: str) -> list[str]:
        """The folded words of `text`, less the function words."""
        found = words(text)
        if not text.isascii() and _UNSPACED.search("".join(found)):
            found = [piece for word in found for piece in _pieces(word)]
        return [word[:LONGEST_WORD] for word in found if word not in self.skipped]


@lru_cache(maxsize=256)
def analyser(code: str | None = None) -> Analyser:
    """The analyser for a language code such as "pt" or "es-MX". Without a stemmer, each word is its own term."""
    code = re.split("[-_]", (code or "pt").lower())[0]
    if code in ("pt", "en"):
        rules = _digest(sorted(stopwords()), sorted(_endings().items()), sorted(_base_forms().items()))
        return Analyser(f"pt+en.{rules}", term, stopwords())
    if stemmer(code) is None:
        return Analyser(f"plain.{REVISION}", str)
    return Analyser(f"{code}.{_digest(sorted(stopwords(code)))}", partial(stem, code=code), stopwords(code))


def terms(text: str) -> list[str]:
    """The terms of a Portuguese or English text."""
    return analyser().terms(text)


def content_words(text: str) -> list[str]:
    """The content words of a Portuguese or English text."""
    return analyser().content_words(text)


@of_text(50_000)
def term(word: str) -> str:
    """The term of one folded word. Numbers and words of other alphabets stay as they are."""
    if not (word.isascii() and word.isalpha()):
        return word
    word = _STRETCHED.sub(r"\1", word)
    word = _base_forms().get(word, word)
    respelt = _respelt(word)
    if respelt and (respelt == word or not respelt.isascii()):
        return fold(stem(respelt, "pt"))
    # English first: its stemmer leaves most Portuguese endings alone, while the reverse is not true.
    return stem(stem(respelt or word, "en"), "pt")


@cache
def listed(name: str) -> frozenset[str]:
    """The folded words that the languages' recall.toml files list under `name`."""
    return frozenset(word for data in lexicon("recall").values() for word in words(data.get(name, "")))


def _digest(*rules: object) -> str:
    return hashlib.sha256(repr((REVISION, Stemmer.version(), rules)).encode()).hexdigest()[:8]


def _pieces(word: str) -> list[str]:
    """Pairs of characters stand in for unspaced words. So does one Chinese character, or a first Korean syllable."""
    pieces = []
    for number, run in enumerate(_UNSPACED.split(word)):
        if number % 2:
            pieces += [run[start : start + 2] for start in range(max(len(run) - 1, 1))]
            pieces += _WORD_BY_ITSELF.findall(run) if len(run) > 1 else []
        elif run:
            pieces.append(run)
    return pieces


def _respelt(word: str) -> str | None:
    """The word as the Portuguese stemmer should see it, if its ending shows that it is Portuguese."""
    endings = _endings()
    for start in range(SHORTEST_ROOT, len(word)):
        if word[start:] in endings:
            return word[:start] + endings[word[start:]]
    return None


@cache
def _endings() -> dict[str, str]:
    return {ending: ending for ending in listed("own_endings")} | dict(lexicon("recall")["pt"]["respelt"])


@cache
def _base_forms() -> dict[str, str]:
    tables = [lexicon("recall")[code]["irregular"] for code in ("en", "pt")]
    return {form: base for table in tables for base, forms in table.items() for form in words(forms)}
