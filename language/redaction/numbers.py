"""Card, bank, identity and tax numbers, known by their check digits or their labels, and one-time codes."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from stdnum import luhn, numdb
from stdnum.br import cnpj, cpf
from stdnum.iso7064 import mod_97_10
from stdnum.pt import cc, nif

from akira.language.redaction.text import MASK, OTHER, Label, Span, Text, vocabulary, words_of

REACH = 70
"""How many characters may stand between a label and its number."""
LONGEST = 60
ATTRIBUTE_WORDS = 3
"""How long a phrase such as "da minha empresa" may be, after its preposition."""

_DIGITS = re.compile(r"[0-9][ .-]?[0-9]")  # an alphanumeric CNPJ may have no other digits than its last two
# Every form that needs no label has eight digits close together, but for the alphanumeric CNPJ.
_LONG_NUMBER = re.compile(r"\d(?:(?:[^\d]{0,4}\d){7}|\d(?:(?<=\w{14})|(?<=/\w{4}-\d\d)))")
_NOT_ALNUM = re.compile(r"[^0-9a-z]")
_WORD = re.compile(r"[a-z]+")
_CARD_ISSUERS = re.compile(r"4\d{12}|3[0689]\d{12}|3[47]\d{13}|(?:2[2-7]|35|[456]\d)\d{14}(?:\d{3})?")
_IBAN = re.compile(r"(?<![a-z0-9])(?=([a-z]{2}) ?(\d\d(?:[ .-]{0,2}[a-z0-9]){11,30}))")
_EXPIRY = r"[\s,;|/-]{1,4}(?:[a-z.:]{1,10} ){0,2}\d\d ?/ ?\d\d(?:\d\d)?"
_CODE_AFTER_CARD = re.compile(rf"{_EXPIRY}[\s,;|/-]{{1,4}}(?:([a-z]{{1,8}})[.:]? )?(\d{{3,4}})\b")
_MONEY_BEFORE = re.compile(r"[$€£+] ?$")
_AFTER = re.compile(r" ?([$€£%]|[a-z]+)")
_PRICE = re.compile(r"[\d .]+,\d\d")


def _number(pattern: str) -> re.Pattern[str]:
    """The pattern, where it is not a part of a longer number."""
    return re.compile(rf"(?<!\d)(?<!\d[.,/-])(?:{pattern})(?![0-9a-z]|[.,-]\d)")


def _digits(fewest: int, most: int) -> str:
    return rf"\d(?:[ ./-]{{0,3}}\d){{{fewest - 1},{most - 1}}}"


def _is_card(number: str) -> bool:
    return bool(_CARD_ISSUERS.fullmatch(number) and luhn.is_valid(number))


def _is_cpf(number: str) -> bool:
    return len(set(number)) > 1 and cpf.is_valid(number)


def _always(number: str) -> bool:
    return True


def _never(number: str) -> bool:
    return False


class Form(NamedTuple):
    pattern: re.Pattern[str]
    is_valid: Callable[[str], bool]
    """Given the letters and digits alone."""


_GAP = r"(?:[ .\n_-]| [ -] ?)"
_ANGOLAN_ID = r"\d{9}[ -]?[a-z]{2}[ -]?\d{3}"
_CITIZEN_CARD = r"\d{8}[ -]?\d[ -]?[a-z][a-z0-9][ -]?\d"
_CNPJ = r"[0-9a-z]{2}[. ]?[0-9a-z]{3}[. ]?[0-9a-z]{3}[/. ]?[0-9a-z]{4}[-. ]?\d\d"

# Forms that need no label.
_EVIDENT: list[tuple[str, Form]] = [
    ("card", Form(re.compile(rf"(?<![\d+])(?=(\d{{4}}(?:{_GAP}?\d{{4}}){{3}})(?!\d))"), _is_card)),
    ("card", Form(_number(rf"(\d{{13,19}}|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}})"), _is_card)),
    ("card", Form(_number(rf"((?:\d{{4}}{_GAP}){{3}}(?:\d{{4}}{_GAP})?\d{{3}})"), _is_card)),
    ("card", Form(_number(r"(\d(?:[ .-]\d){14,15}|\d\d(?:[ .-]\d\d){7}|\d{4}(?:[/*,|] ?\d{4}){3})"), _is_card)),
    # Angola, Cape Verde and Mozambique use IBANs without being in the registry. Their form is evidence enough.
    ("iban", Form(_number(r"(?<![a-z])((?:a[o0]|cv|mz|pt)[ .-]?\d\d(?:[ .-]{0,2}\d){21})"), _always)),
    ("iban", Form(_number(r"(\d{4}(?:[ .-]?\d){17})"), mod_97_10.is_valid)),
    ("cpf", Form(_number(r"(?<![a-z])(\d{3}[. -]?\d{3}[. -]?\d{3}[-./ ]?\d\d)"), _is_cpf)),
    ("cnpj", Form(_number(r"(?<![a-z])(\d\d[. ]?\d{3}[. ]?\d{3}[/. ]?\d{4}[-. ]?\d\d)"), cnpj.is_valid)),
    ("cnpj", Form(_number(r"(?<![a-z])(\w\w\.\w{3}\.\w{3}/\w{4}-\d\d|(?=[a-z]{0,9}\d)\w{12}\d\d)"), cnpj.is_valid)),
    ("id_number", Form(_number(r"(?<![a-z])(\d{9}[a-z]{2}\d{3}|00\d{7}[ -]?[a-z]{2}[ -]?0\d\d)"), _always)),
    ("id_number", Form(_number(rf"({_CITIZEN_CARD})"), cc.is_valid)),
    ("tax_number", Form(_number(r"(?<![a-z])(pt ?\d{3} ?\d{3} ?\d{3})"), nif.is_valid)),
]

# What each label may announce. With bad check digits it must be plainly stated: people mistype.
_LABELLED = {
    "card": Form(_number(_digits(13, 19)), luhn.is_valid),
    "iban": Form(_number(rf"(?:[a-z]{{2}} ?\d\d ?[a-z]{{4}} ?|(?<![a-z])[a-z]{{2}})?{_digits(8, 30)}"), _never),
    "cpf": Form(_number(_digits(10, 11)), _is_cpf),
    "cnpj": Form(_number(rf"{_digits(13, 14)}|(?<![a-z])(?=[a-z.]{{0,12}}\d){_CNPJ}"), cnpj.is_valid),
    "id_number": Form(
        _number(rf"{_ANGOLAN_ID}|{_CITIZEN_CARD}|(?<![a-z])[a-z]{{1,2}}\d{{6,8}}|{_digits(7, 16)}(?:-?x)?"), _never
    ),
    "tax_number": Form(_number(rf"{_ANGOLAN_ID}|{_digits(9, 14)}"), nif.is_valid),
}
_DATE = re.compile(r"\d\d?([./-])\d\d?\1\d{4}|\d{4}([./-])\d\d\2\d\d")


def may_hold_number(plain: str) -> bool:
    return _DIGITS.search(plain) is not None


def find_numbers(text: Text, labels: Sequence[Label]) -> Iterator[Span]:
    is_long = _LONG_NUMBER.search(text.plain)
    evident = [*_evident(text.plain), *_ibans(text.plain)] if is_long else []
    if evident and not labels:  # the quick test for labels passes over those of harmless things
        labels = vocabulary().labels(text.plain)
    harmless = {label.end for label in labels if label.kind == OTHER}
    for span in evident:
        if span.kind == "iban" or not _said_to_be_harmless(text.plain, span.start, harmless):
            yield span
            yield from _code_after(text.plain, span)
    for label in labels:
        if label.kind in _LABELLED:
            yield from _after(text.plain, label, harmless)
            yield from _before(text.plain, label)


def is_amount(plain: str, start: int, end: int) -> bool:
    """Whether the number there counts money or things, or is a phone number with its country code."""
    unit = _AFTER.match(plain, end)
    return bool(
        _MONEY_BEFORE.search(plain, max(0, start - 2), start)
        or _PRICE.match(plain, start, end + 3)
        or (unit and (not unit[1].isalpha() or unit[1] in vocabulary().units))
    )


def is_plainly_stated(between: str, allowance: int = 0) -> bool:
    """Whether these words only tie a label to its value, as in "NIF (da minha empresa é o) 5417000001"."""
    words = vocabulary()
    for word in _WORD.findall(between):
        if word in words.attributes:
            allowance = ATTRIBUTE_WORDS
        elif word not in words.fillers and word not in words.leads:
            allowance -= 1
            if allowance < 0:
                return False
    return True


def _evident(plain: str) -> Iterator[Span]:
    for kind, form in _EVIDENT:
        for found in form.pattern.finditer(plain):
            if form.is_valid(_NOT_ALNUM.sub("", found[1])) and not is_amount(plain, *found.span(1)):
                yield Span(*found.span(1), kind)


def _code_after(plain: str, card: Span) -> Iterator[Span]:
    found = _CODE_AFTER_CARD.match(plain, card.end) if card.kind == "card" else None
    if found and found[1] not in vocabulary().harmless and not is_amount(plain, *found.span(2)):
        yield Span(*found.span(2), "security_code")


def _ibans(plain: str) -> Iterator[Span]:
    for found in _IBAN.finditer(plain):
        length = _account_length(found[1]) + 2
        rest = _NOT_ALNUM.sub("", found[2])[:length]
        if len(rest) == length > 2 and mod_97_10.is_valid(f"{rest[2:]}{found[1]}{rest[:2]}".upper()):
            ends = [at + 1 for at in range(*found.span(2)) if plain[at].isalnum()]
            if sum(map(str.isdigit, rest)) > length / 2:
                yield Span(found.start(), ends[length - 1], "iban")


@cache
def _account_length(country: str) -> int:
    """How many characters follow the check digits in that country's IBANs; 0 where it has none."""
    structure = numdb.get("iban").info(country.upper())[0][1].get("bban", "")
    return sum(map(int, re.findall(r"\d+", structure)))


def _said_to_be_harmless(plain: str, start: int, harmless: set[int]) -> bool:
    """One number in ten passes a card's check by chance, so "encomenda nº ..." overrules it."""
    words = vocabulary()
    nearest = next((at for at in range(start, max(0, start - REACH), -1) if at in harmless), None)
    return nearest is not None and all(
        word in words.fillers or word in words.leads for word in _WORD.findall(plain, nearest, start)
    )


def _after(plain: str, label: Label, harmless: set[int]) -> Iterator[Span]:
    form = _LABELLED[label.kind]
    found = form.pattern.search(plain, label.end, label.end + REACH + LONGEST)
    if not found or found.start() > label.end + REACH or _DATE.fullmatch(found[0]) or is_amount(plain, *found.span()):
        return
    between = plain[label.end : found.start()]
    if MASK in between or harmless.intersection(range(label.end, found.start() + 1)):
        return
    adjectives = int(":" in between or not vocabulary().leads.isdisjoint(between.split()))  # "NIF angolano é ..."
    if form.is_valid(_NOT_ALNUM.sub("", found[0])) or is_plainly_stated(between, allowance=adjectives):
        yield Span(*found.span(), label.kind)


def _before(plain: str, label: Label) -> Iterator[Span]:
    """As in "501964843 é o meu NIF"."""
    words, pattern = vocabulary(), _LABELLED[label.kind].pattern
    for found in pattern.finditer(plain, max(0, label.start - LONGEST), label.start):
        said = plain[found.end() : label.start].split()
        equated = said == ["("] or (len(said) > 1 and said[0] in words.leads and words.fillers.issuperset(said[1:]))
        # In "923456789 e o meu NIF é ..." the label belongs to what follows.
        rest = plain[label.end : label.end + LONGEST]
        if equated and MASK not in rest and not pattern.search(rest):
            yield Span(*found.span(), label.kind)


CODE_REACH = 60
USUAL_LENGTH = 6

_CODE = re.compile(
    r"(?<![a-z0-9#])(?<!\d[ .,:/-])(?:\d{4,8}|\d{3}[ .-]\d{3}|\d{4}[ -]\d{4}|\d\d(?:[ -]\d\d){2,3}|\d(?:[ -]\d){3,7})"
    r"(?![a-z0-9]|[ .,:/-]\d)"
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_SENTENCE_END = re.compile(r"[.!] ")


def find_codes(text: Text, labels: Sequence[Label]) -> Iterator[Span]:
    for label in labels:
        is_token = text.plain[label.start : label.end] == "token"  # otherwise a key, but banks call their codes so
        if label.kind not in ("code", "security_code", "verifying") and not is_token:
            continue
        start, end = max(0, label.start - CODE_REACH), label.end + CODE_REACH
        before, after = words_of(text.plain[start : label.start]), words_of(text.plain[label.end : end])
        if label.kind != "verifying" and _is_for_something_else(before, after):
            continue
        is_sent = label.kind != "code" or not vocabulary().code_cues.isdisjoint([*before, *after])
        is_bare = not before or before[-1] in vocabulary().function_words
        for found in _CODE.finditer(text.plain, start, end + CODE_REACH):
            between = text.plain[min(label.end, found.end()) : max(label.start, found.start())]
            if len(between) <= CODE_REACH and _is_code(text, label, found, between, is_sent=is_sent, is_bare=is_bare):
                yield Span(*found.span(), "security_code")


def _is_for_something_else(before: Sequence[str], after: Sequence[str]) -> bool:
    """As in "the error code" and "o código do produto"."""
    words = vocabulary()
    qualifier = next((word for word in after if word not in words.attributes and word not in words.fillers), "")
    return not words.code_subjects.isdisjoint([*before[-1:], qualifier])


def _is_code(text: Text, label: Label, found: re.Match[str], between: str, *, is_sent: bool, is_bare: bool) -> bool:
    words, said = vocabulary(), words_of(between)
    previous = "".join(words_of(text.plain[max(0, found.start() - 20) : found.start()])[-1:])
    if MASK in between or previous in words.measures or is_amount(text.plain, *found.span()):
        return False
    if not words.code_subjects.isdisjoint([*said, previous]):
        return False
    is_usual = sum(map(str.isdigit, found[0])) == USUAL_LENGTH
    is_direct = all(word in words.fillers or word in words.leads for word in said)
    if not is_sent:
        return is_usual and is_direct and is_bare
    if label.kind != "code" or _SENTENCE_END.search(between):
        return is_usual or (is_direct and len(found[0]) > USUAL_LENGTH and label.kind != "verifying")
    is_announced = is_direct or previous in words.leads or between.rstrip().endswith(":")
    return is_usual or (is_announced and (is_direct or not _YEAR.fullmatch(found[0])))
