"""A message as sentences of tokens, spelt the way that a language's rules expect."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from akira.language import fold

Phrases = Mapping[str, Sequence[tuple[list[str], str]]]
"""By first word: each phrase that begins with it, longest first, and what the phrase stands for."""

COMMA, COLON, STOP, QUESTION = ",", ":", ".", "?"
_NO_MARKS: frozenset[str] = frozenset()
_LETTERS = r"(?:[^\W_]|[\u0300-\u036f])"
_PIECE = re.compile(
    rf"""(?P<word>[\w.+-]{{1,64}}@[\w-]{{1,64}}(?:\.[\w-]{{1,64}}){{1,4}}
        |\d{{1,12}}(?:[.,:/]\d{{1,12}}){{1,4}}{_LETTERS}*
        |(?<=\s)@(?=\s)
        |{_LETTERS}+(?:['’´]{_LETTERS}+)?[+#]{{0,2}})
    |(?P<stop>[.!?…\n]+)
    |(?P<quote>["“”«»`]+|(?<!\w)['‘](?=\w)|(?<=[\w.!?])['’](?!\w))
    |(?P<pause>[,;:()—–]|(?<=\s)-(?=\s)|[\u2600-\u27bf\U0001f000-\U0001faff])""",
    re.VERBOSE,
)
_QUOTED_LINE = re.compile(r"^>.*", re.MULTILINE)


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
    abbreviations: frozenset[str]
    boundaries: frozenset[str]
    function_words: frozenset[str]


def scan(text: str) -> list[Piece]:
    pieces = []
    quoted = False
    for match in _PIECE.finditer(_QUOTED_LINE.sub(lambda line: " " * len(line[0]), text)):
        said = match[0]
        if match.lastgroup == "quote":
            quoted = not quoted
            continue
        if match.lastgroup == "word":
            word = said.lower() if said.isascii() else _plain(said)
        elif match.lastgroup == "stop":
            word = QUESTION if QUESTION in said else STOP
        else:
            word = COLON if said == COLON else COMMA
        pieces.append(Piece(word, match.start(), match.end(), quoted))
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
        if word == STOP and end - start == 1 and sentence and sentence[-1].word in spelling.abbreviations:
            continue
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


def _plain(word: str) -> str:
    # Folding can bring in a space, as with some ligatures, and a token must have none.
    return fold(word.replace("´", "'").replace("’", "'")).replace(" ", "") or "_"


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
