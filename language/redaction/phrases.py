"""Where a password begins and ends: symbols at its edges, and the spaces inside it."""

import re
from itertools import takewhile

from akira.language.redaction.numbers import is_amount
from akira.language.redaction.text import Label, Text, vocabulary, words_of

MOST_WORDS = 8
MOST_PASSPHRASE_WORDS = 24
SHORTEST = 3
SHORTEST_DERIVED = 4
"""In a shorter word, such as "red" or "mar", what looks like an ending is none."""
UNRELATED_WORDS = 4
"""This many words in a row, with no function word among them, are not a sentence about the password."""

_RUN = re.compile(r"[^\s\x00]{0,512}")
_SYMBOLS_BEFORE = re.compile(r"(?<=\s)(?:[^\w\s:>\x00-]|_)+$")
_CLAUSE = re.compile(r"(?:[^\s.,;!?(\x00]|[.,;!?(](?=\w)(?<! .)| (?![-–(]\s|\s)){1,400}")
_WORD = re.compile(r"\S+")
_SENTENCE_MARKS = re.compile(r"(?:[.,;:]+|(?<![?!])\?)$")
_NEXT_PARAMETER = re.compile(r"&\w+=")
_CLAUSE_START = re.compile(r"[.,;:!?\n]")
_PAIRS = {"(": ")", "[": "]", "{": "}", "*": "*", "_": "_", "~": "~", '"': '"', "'": "'", "`": "`"}


def widened(text: Text, label: Label, start: int, end: int) -> tuple[int, int]:
    """A value with the symbols that touch it, less the sentence's punctuation and any marks that enclose it."""
    plain, core = text.plain, (start, end)
    if plain[label.start - 1 : label.start] in ("?", "&") and (rest := _NEXT_PARAMETER.search(plain, start, end)):
        return start, rest.start()
    if symbols := _SYMBOLS_BEFORE.search(text.typed, max(label.end, start - 8), start):
        start = symbols.start()
    run = _RUN.match(plain, end)
    value = _SENTENCE_MARKS.sub("", plain[start : run.end() if run else end])
    while start < core[0] and _PAIRS.get(value[0]) == value[-1]:
        start, value = start + 1, value[1:-1]
    while start + len(value) > core[1] and value[-1] in ")}\"'" and not _is_opened(value):
        value = _SENTENCE_MARKS.sub("", value[:-1])
    return start, max(start + len(value), core[1])


def _is_opened(value: str) -> bool:
    return any(closing == value[-1] and opening in value[:-1] for opening, closing in _PAIRS.items())


def phrase_end(text: Text, label: Label, start: int, *, after_colon: bool) -> int | None:
    """Where the password ends, if the words after "the password is" are one and do not just describe it."""
    words, clause = vocabulary(), _CLAUSE.match(text.plain, start)
    if not clause:
        return None
    most = MOST_PASSPHRASE_WORDS if label.kind == "passphrase" else MOST_WORDS
    found = list(_WORD.finditer(text.plain, start, clause.end()))
    found = list(takewhile(lambda word: not _starts_another_field(text, word), found[1:most]))
    found.insert(0, next(_WORD.finditer(text.plain, start, clause.end()), clause))
    said = [word[0] for word in found]
    if count := _up_to_a_number(text, found):
        return found[count - 1].end()
    count = 1 + len(list(takewhile(lambda word: word not in words.afterwords, said[1:])))
    after_colon = after_colon and not text.plain.startswith("?", clause.end())
    if not _is_password(text, label, found[:count], after_colon=after_colon, goes_on=len(found) > 1):
        return None
    if len(said) == count + 2 and said[count] in words.joiners and said[-1] not in words.function_words:
        return found[-1].end()  # one word after "and" makes no clause: "coffee and cake"
    while count > 1 and said[count - 1] in words.function_words and not after_colon:
        count -= 1
    return found[count - 1].end()


def _starts_another_field(text: Text, word: re.Match[str]) -> bool:
    words = vocabulary()
    is_copula = text.typed[word.start() : word.end()].lower() in words.copulas and word[0] != "is"
    return is_copula or ":" in word[0] or word[0] in words.accounts or word[0] in ("/", "|")


def _describes(text: Text, word: re.Match[str], *, goes_on: bool) -> bool:
    words = vocabulary()
    if word[0] in words.descriptions:
        return True
    has_ending = word[0].endswith(words.predicate_endings) or (goes_on and word[0].endswith(words.verb_endings))
    return has_ending and len(word[0]) >= SHORTEST_DERIVED and text.typed[word.start() : word.end()].islower()


def _up_to_a_number(text: Text, found: list[re.Match[str]]) -> int:
    """How many words make a password that ends in a number, such as "sol e mar 77". None do if there is no such end."""
    words = vocabulary()
    count = max((at + 1 for at, word in enumerate(found) if word[0].isdecimal()), default=0)
    if count < 2 or (count < len(found) and found[count][0] not in words.afterwords):
        return 0
    *before, number = found[:count]
    said = [word[0] for word in before]
    if said[0] in words.attributes or said[-1] in words.measures | words.attributes or words.fillers.issuperset(said):
        return 0
    head = next((word for word in before if word[0] not in words.function_words), None)
    if (head and _describes(text, head, goes_on=False)) or not words.harmless.isdisjoint(said[-2:]):
        return 0
    is_two_clauses = len(said) > 3 and not words.afterwords.isdisjoint(said[1:])
    return 0 if is_two_clauses or is_amount(text.plain, *number.span()) else count


def _is_password(text: Text, label: Label, found: list[re.Match[str]], *, after_colon: bool, goes_on: bool) -> bool:
    words, first = vocabulary(), found[0]
    if first[0] in words.afterwords:
        return False
    if not any(map(str.isalpha, first[0])) or found[-1].end() - first.start() < SHORTEST:
        return False
    if first[0] not in words.function_words and not _describes(text, first, goes_on=goes_on):
        return True
    content = [word for word in found if word[0] not in words.function_words]
    describing = [word for word in content if _describes(text, word, goes_on=False) or word[0] in words.harmless]
    if len(content) == len(found) >= UNRELATED_WORDS and describing in ([], [first]):
        return not first[0].endswith(words.predicate_endings + words.verb_endings)
    if text.typed[first.start() : found[-1].end()].istitle() and len(found) > 2:
        return True
    # "senha: meu gato mia" gives a password, and "esqueci a senha: o site caiu" does not.
    lead_in = words_of(_CLAUSE_START.split(text.plain[max(0, label.start - 40) : label.start])[-1])
    is_field = after_colon and len([word for word in lead_in if word not in words.fillers]) == 0
    return is_field and len(content) > 1 and not describing
