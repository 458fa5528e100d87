"""One-time codes that are called just "the code". Most codes are harmless, so the sentence must show what it is for."""

import re
from collections.abc import Iterator, Sequence

from akira.language.redaction.numbers import is_amount
from akira.language.redaction.text import MASK, Span, Text, words_of
from akira.language.redaction.vocabulary import Label, vocabulary

REACH = 60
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
        start, end = max(0, label.start - REACH), label.end + REACH
        before, after = words_of(text.plain[start : label.start]), words_of(text.plain[label.end : end])
        if label.kind != "verifying" and _is_for_something_else(before, after):
            continue
        is_sent = label.kind != "code" or not vocabulary().code_cues.isdisjoint([*before, *after])
        is_bare = not before or before[-1] in vocabulary().function_words
        for found in _CODE.finditer(text.plain, start, end + REACH):
            between = text.plain[min(label.end, found.end()) : max(label.start, found.start())]
            if len(between) <= REACH and _is_code(text, label, found, between, is_sent=is_sent, is_bare=is_bare):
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
