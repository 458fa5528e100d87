"""A message as sentences of tokens, spelt the way that a language's rules expect."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from akira.language.tokens import QUESTION, STOP, scan

Phrases = Mapping[str, Sequence[tuple[list[str], str]]]
"""By first word: each phrase that begins with it, longest first, and what the phrase stands for."""

_NO_MARKS: frozenset[str] = frozenset()


class Kind(StrEnum):
    WORD = "w"
    NAME = "n"
    CAPITALS = "c"
    NUMBER = "d"
    FUNCTION = "f"
    BOUNDARY = "b"


class Piece(NamedTuple):
    """A word or a punctuation mark, before any language has looked at it."""

    word: str
    start: int
    end: int
    quoted: bool


class Token(NamedTuple):
    word: str
    kind: Kind
    before: str
    """The text since the last token: spaces, and words that became marks."""
    raw: str
    marks: frozenset[str] = _NO_MARKS
    at: int = 0
    quoted: bool = False


@dataclass(frozen=True)
class Spelling:
    """How one language turns pieces into tokens."""

    accented: Mapping[str, str]
    """Words that lose their meaning with their accent."""
    respelt: Phrases
    marks: Phrases
    """Words that rules pass over. Each leaves its mark on the next token."""
    boundaries: frozenset[str]
    function_words: frozenset[str]


def pieces_of(text: str) -> list[Piece]:
    pieces = []
    quoted = False
    for kind, key, start, end in scan(text):
        if kind == "quote":
            quoted = not quoted
        else:
            pieces.append(Piece(key, start, end, quoted))
    return [*pieces, Piece(STOP, len(text), len(text), False)]


def sentences(text: str, pieces: Sequence[Piece], spelling: Spelling) -> Iterator[list[Token]]:
    """Each sentence ends with a STOP or QUESTION token."""
    spelt = list(_respelt(text, pieces, spelling))
    words = [piece.word for piece in spelt]
    sentence: list[Token] = []
    marks, reached, index = _NO_MARKS, 0, 0
    while index < len(spelt):
        word, start, end, quoted = spelt[index]
        if word in spelling.marks and (phrase := _phrase_at(words, index, spelling.marks)):
            marks |= {phrase[1]}
            index += phrase[0]
            continue
        index += 1
        raw = text[start:end]
        kind = _kind(word, raw if sentence else "", spelling)
        sentence.append(Token(word, kind, text[reached:start], raw, marks, start, quoted))
        marks, reached = _NO_MARKS, end
        if word in (STOP, QUESTION):
            if len(sentence) > 1:
                yield sentence
            sentence = []


def written(tokens: Sequence[Token]) -> str:
    """The text that these tokens came from."""
    text = " ".join("".join(token.before + token.raw for token in tokens).split()).lstrip("-*_•> ")
    for opening, closing in ('""', "“”", "«»"):
        if text.count(opening) % 2 if opening == closing else text.count(opening) > text.count(closing):
            text += closing
    return text


def _respelt(text: str, pieces: Sequence[Piece], spelling: Spelling) -> Iterator[Piece]:
    words = [piece.word for piece in pieces]
    index = 0
    while index < len(pieces):
        piece = pieces[index]
        length, spelt = 1, piece.word
        if spelt in spelling.respelt and (phrase := _phrase_at(words, index, spelling.respelt)):
            length, spelt = phrase
        elif spelt.endswith("'s"):
            spelt = f"{spelt[:-2]} 's"
        elif spelling.accented:
            spelt = spelling.accented.get(text[piece.start : piece.end].lower(), spelt)
        if spelt is piece.word:
            yield piece
        else:
            # The first of the new words takes all of the old text.
            first, *others = spelt.split()
            end = pieces[index + length - 1].end
            yield Piece(first, piece.start, end, piece.quoted)
            yield from (Piece(word, end, end, piece.quoted) for word in others)
        index += length


def _phrase_at(words: list[str], index: int, phrases: Phrases) -> tuple[int, str] | None:
    for phrase, meaning in phrases[words[index]]:
        if words[index : index + len(phrase)] == phrase:
            return len(phrase), meaning
    return None


def _kind(word: str, raw: str, spelling: Spelling) -> Kind:
    if word in spelling.boundaries:
        return Kind.BOUNDARY
    if word[:1].isdigit():
        return Kind.NUMBER
    if raw[:1].isupper() and not raw.isupper():
        return Kind.NAME
    if word in spelling.function_words:
        return Kind.FUNCTION
    return Kind.CAPITALS if raw.isupper() else Kind.WORD
