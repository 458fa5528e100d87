"""A text in parts: words and punctuation, passages of whole sentences, and the mentions of the bot."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from akira.language.caches import of_text
from akira.language.text import fold

COMMA, COLON, STOP, QUESTION, QUOTE = ",", ":", ".", "?", '"'
LONGEST_WORD = 40

LINK = r"(?:https?://|www\.)\S*[^\s.,!?]|(?<!\w)@\w+|\[redacted:\w+\]"
# A full stop ends no sentence inside a word or number, or after an initial or a title such as "Dr.".
_FULL_STOP = r"\.(?!\w)(?<!\b[A-Z]\.)(?i:(?<!\b(?:dr|sr|mr|ms|st|av)\.)(?<!\b(?:dra|sra|mrs|eng)\.)(?<!\bprof\.))"
_STOP = rf"(?:[!?…\n。！？؟]|{_FULL_STOP}|\.\.)[.!?…\n。！？؟]*"
_LETTERS = r"[^\W_]+(?:[\u0300-\u036f]+[^\W_]*)*"
_TOKEN = re.compile(
    rf"""(?P<link>{LINK})
    |(?P<word>[\w.+-]{{1,64}}+@[\w-]{{1,64}}(?:\.[\w-]{{1,64}}){{1,4}}
        |(?:\d{{1,12}}[.,:/](?=\d)){{0,4}}{_LETTERS}(?:['’´]{_LETTERS})?(?:\+\+?|\#)?
        |(?<=\s)@(?=\s))
    |(?P<stop>{_STOP})
    |(?P<quote>["“”«»`]+|(?<!\w)['‘](?=\w)|(?<=[\w.!?])['’](?!\w))
    |(?P<pause>[,;:()—–]|(?<=\s)-(?=\s))
    |(?P<emoji>[\u2600-\u27bf\U0001f000-\U0001faff]+)""",
    re.VERBOSE,
)
_SENTENCE_END = re.compile(rf"{LINK}|(?P<stop>{_STOP}(?:(?<!\n)[\"”»')]+)?)")
_QUESTION_MARK = re.compile("[?？؟]")


class Token(NamedTuple):
    kind: str
    """One of word, link (also a mention or a redacted value), stop, quote, pause and emoji."""
    key: str
    """A word folded, or else one of the marks named above."""
    start: int
    end: int


def scan(text: str) -> Iterator[Token]:
    for found in _TOKEN.finditer(text):
        kind, said = found.lastgroup or "", found[0]
        if kind in ("word", "link"):
            key = said.lower() if said.isascii() else _folded(said[: LONGEST_WORD + 1])
        elif kind == "stop":
            key = QUESTION if _QUESTION_MARK.search(said) else STOP
        else:
            key = QUOTE if kind == "quote" else COLON if said == COLON else COMMA
        yield Token(kind, key, *found.span())


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each sentence starts and ends, with its closing marks and without spaces around it."""
    start = 0
    for end in (*(found.end() for found in _SENTENCE_END.finditer(text) if found.lastgroup), len(text)):
        if sentence := text[start:end].lstrip():
            yield end - len(sentence), end - len(sentence) + len(sentence.rstrip())
        start = end


def has_question_mark(text: str) -> bool:
    """One in a link does not count."""
    return bool(_QUESTION_MARK.search(text) and _QUESTION_MARK.search(re.sub(LINK, "", text)))


@of_text(20_000)
def _folded(word: str) -> str:
    # Folding can bring in a space, as with some ligatures, and a key must have none.
    return fold(word.replace("´", "'").replace("’", "'")).replace(" ", "") or "_"


LONGEST = 280
SHORTEST = 100

_PASSAGE_END = re.compile(r"(?<=[.!?…])\s+|(?<=[。！？])|\n\s*")


def passages(text: str) -> list[str]:
    """They make up the whole text, in order. A short text is one passage."""
    found, start, reached = [], 0, 0
    for end in _ends(text) if len(text) > LONGEST + SHORTEST else ():
        if end - start > LONGEST and reached - start >= SHORTEST and len(text) - reached >= SHORTEST:
            found.append(text[start:reached])
            start = reached
        reached = end
    return [*found, text[start:]]


def _ends(text: str) -> Iterator[int]:
    """Where a passage may end: after a sentence, or between the words of one that is too long to fit."""
    start = 0
    for end in (*(match.end() for match in _PASSAGE_END.finditer(text)), len(text)):
        while end - start > LONGEST + SHORTEST:
            start = text.rfind(" ", start + SHORTEST, start + LONGEST) + 1 or start + LONGEST
            yield start
        yield (start := end)


_LEADING_MENTION = re.compile(r"\A\s*@\w[\w.+-]*[\s,:;!]*")


def without_bot(text: str, bot_names: Iterable[str] = ()) -> str:
    """`text` without a leading @mention, and without any of `bot_names`, in any case and with or without "@"."""
    if (names := _names(tuple(bot_names))) is not None:
        text, count = names.subn("", _LEADING_MENTION.sub("", text, 1))
        return text.strip().lstrip(",:;! ") if count else text
    return _LEADING_MENTION.sub("", text, 1)


@lru_cache(maxsize=256)
def _names(names: tuple[str, ...]) -> re.Pattern[str] | None:
    spellings = {spelt for name in names for spelt in (name.strip("@ "), fold(name.strip("@ "))) if spelt}
    either = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    return re.compile(rf"(?:,? |(?<![\w@]))@?(?:{either})(?![\w@])", re.IGNORECASE) if either else None
