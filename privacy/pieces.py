"""The pieces that one text could take from another: words, amounts, and codes however they are spaced."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from akira.language import fold, lexicon, stem, stopwords
from akira.language.grammar import grammars
from akira.language.terms import listed, terms
from akira.privacy.masking import LETTER, PLACEHOLDER, SHORTEST_ROOT

FEWEST_DIGITS = 4
"""A number that has this many, less its closing zeros, is no coincidence. One written in parts needs one more."""
MOST_PARTS = 10
ENDING = 7
"""A long number is also known by so many last digits, since people add and drop a country's prefix."""

_PIECE = re.compile(
    r"(?P<amount>\d{1,3}(?:[., \u00a0]\d{3})+(?:[.,]\d\d)?(?!\d)"
    r"|\d+(?:[.,]\d\d?)?(?:k|\ mil|\ thousand)\b|\d+(?:[.,:h]\d\d?(?!\d))?)"
    rf"|(?P<currency>[$£€])|(?P<word>(?:(?!\d){LETTER})+)|(?P<end>[.!?\n])"
)
_NO_CENTS = re.compile(r"[.,:h]00$")
_PART = r"(?<![^\W_])(?:[^\W\d_]{0,16}\d[^\W_]{0,40}|[A-Z]{1,4})(?![^\W_])"
_PARTS = re.compile(rf"{_PART}(?:(?:[ .,/\u00a0-]|\) ?| \(){_PART})*")
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,64}(?:\.[\w-]{1,64}){1,8}")
_YEAR = re.compile(r"(?:19|20)\d\d")


class Piece(NamedTuple):
    start: int
    end: int
    term: str
    text: str
    sentence: int
    is_name: bool = False
    """It has a capital where its sentence gives no reason for one."""

    @property
    def is_word(self) -> bool:
        return self.text[0].isalpha()

    @property
    def is_number(self) -> bool:
        return self.text[0].isdigit()


class Code(NamedTuple):
    """A long number, a plate, a reference or an email address."""

    start: int
    end: int
    form: str
    """Its letters and digits alone."""


def pieces(text: str) -> list[Piece]:
    """The telling words, the amounts and the currency signs, in order."""
    found, sentence, text = [], 0, _without_placeholders(text)
    for match in _PIECE.finditer(text):
        said = match[0]
        if match.lastgroup == "end":
            sentence += 1
        elif match.lastgroup != "word":
            found.append(Piece(*match.span(), _digits(said) or said, said, sentence))
        elif len(said) > 1 and (held := terms(said)) and fold(said) not in _dull_words():
            found.append(Piece(*match.span(), held[0], said, sentence, _is_name(text, match)))
    return found


def pairs(found: list[Piece]) -> Iterator[tuple[str, Piece, Piece]]:
    """Neighbours in a sentence, each pair under a name that is the same in either order."""
    for first, second in pairwise(found):
        if first.sentence == second.sentence and first.term != second.term:
            yield " ".join(sorted([first.term, second.term])), first, second


def codes(text: str) -> Iterator[Code]:
    """Where a code starts and ends among its neighbours is not known, so every reading is given."""
    text = _without_placeholders(text)
    yield from (Code(*match.span(), match[0].lower()) for match in (_ADDRESS.finditer(text) if "@" in text else ()))
    amounts = (Code(*each.span(), _digits(each[0])) for each in _PIECE.finditer(text) if each.lastgroup == "amount")
    yield from (each for each in amounts if len(each.form) > FEWEST_DIGITS and len(each.form.rstrip("0")) > 2)
    for run in _PARTS.finditer(text):
        parts = list(re.compile(r"[^\W_]+").finditer(text, *run.span()))
        for first, head in enumerate(parts):
            form, fewest = "", FEWEST_DIGITS
            for part in parts[first : first + MOST_PARTS]:
                form += part[0].lower()
                if part is not head and not (form.isdigit() and len(part[0]) == 3):  # more than thousands set apart
                    fewest = FEWEST_DIGITS + 1
                if _is_telling(form, fewest):
                    yield Code(head.start(), part.end(), form)
                    if len(form) > ENDING and form.isdigit():
                        yield Code(head.start(), part.end(), form[-ENDING:])


def is_common(word: str) -> bool:
    """Whether anybody might write it, having read it nowhere."""
    folded = fold(word)
    return folded in _function_words() or any(each.is_common(folded) for each in grammars().values())


def is_rare(word: str) -> bool:
    """Whether hardly anybody would write it, having read it nowhere."""
    return not is_common(word) and not any(stem(fold(word), code) in known for code, known in _known_stems().items())


def opening(word: str) -> str:
    """It tells apart the words that a stemmer takes for one, such as "cama" and "camarão"."""
    return fold(word).removesuffix("s")[:SHORTEST_ROOT]


def _digits(amount: str) -> str:
    """The same for "12.500,00", "12500" and "12,5 mil"."""
    if amount[-1].isalpha():
        whole, *fraction = re.findall(r"\d+", amount)
        return f"{whole}{''.join(fraction):0<3}"
    return re.sub(r"\D", "", _NO_CENTS.sub("", amount))


def _is_telling(form: str, fewest: int) -> bool:
    digits = re.sub(r"\D", "", form)
    if form[0].isalpha():
        return len(form) >= fewest and len(digits) > 1 and (fewest == FEWEST_DIGITS or len(digits) > 2)
    return len(digits.rstrip("0")) >= fewest and not _YEAR.fullmatch(form)


def _is_name(text: str, word: re.Match[str]) -> bool:
    before = text[max(word.start() - 2, 0) : word.start()]
    in_a_sentence = len(before) == 2 and before[1] == " " and (before[0].isalpha() or before[0] == ",")
    return in_a_sentence and word[0].istitle() and fold(word[0]) not in _days_and_months()


def _without_placeholders(text: str) -> str:
    return PLACEHOLDER.sub(lambda found: " " * len(found[0]), text)


@cache
def _known_stems() -> dict[str, frozenset[str]]:
    return {code: frozenset(data["stems"].split()) for code, data in lexicon("known_words").items()}


@cache
def _dull_words() -> frozenset[str]:
    return listed("chatter") | listed("asking")


@cache
def _function_words() -> frozenset[str]:
    return frozenset[str]().union(*map(stopwords, lexicon("common")))


@cache
def _days_and_months() -> frozenset[str]:
    months = (name for data in lexicon("dates").values() for names in data["months"] for name in names.split())
    return listed("time_words").union(map(fold, months))
