"""Words as index terms.

A short message does not show its language, and people leave accents out. So a term depends on the folded word alone:
every word passes through the same stemmers, and a query meets a message whatever either was written in.
"""

import re
from functools import cache, lru_cache

from akira.language import fold, lexicon, stem, stopwords, words

LONGEST_WORD = 40
SHORTEST_ROOT = 2

# Chinese, Japanese and Thai put no spaces between words; pairs of characters stand in for them.
_UNSPACED = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+)")
_STRETCHED = re.compile(r"([^\W\d])\1{2,}")


def terms(text: str) -> list[str]:
    """The content words of `text` as terms, in order and with repeats."""
    return [term(word) for word in content_words(text)]


def content_words(text: str) -> list[str]:
    """The folded words of `text`, less the function words of every language."""
    skipped = stopwords()
    found = words(text)
    if not text.isascii():
        found = [piece for word in found for piece in _pieces(word)]
    return [word[:LONGEST_WORD] for word in found if word not in skipped]


@lru_cache(maxsize=50_000)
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


def _pieces(word: str) -> list[str]:
    pieces = []
    for number, run in enumerate(_UNSPACED.split(word)):
        if number % 2:
            pieces += [run[start : start + 2] for start in range(max(len(run) - 1, 1))]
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
    tables = [data.get("irregular", {}) for data in lexicon("recall").values()]
    return {form: base for table in tables for base, forms in table.items() for form in words(forms)}
