"""Cuts a document into the passages by which it is found: a table by its rows, and prose by headings and paragraphs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from akira.language import lexicon, words
from akira.language.terms import Analyser
from akira.language.tokens import passages as pieces_of
from akira.storage.documents import Passage

# In characters.
LONGEST_PROSE = 900
LONGEST_ANSWER = 1500
LONGEST_ROW = 3000
SHORTEST_PARAGRAPH = 150
LONGEST_HEADING = 300
LONGEST_CAPTION = 80

HEADING_REPEATS = 2
"""A word of a passage's own heading or question counts as so many of its text's."""
# The levels of lines that act as headings without being marked as such. Markdown's and Word's are below these.
CAPTION, QUESTION = 10, 11
NEGATED = "¬"
_FIGURE = re.compile(r"\W*(?:[^\W\d]{1,3}\W{0,2})?\d[\d.,\s]*\W*(?:[^\W\d]{1,7})?")
_ONE_WORD_FIELD = re.compile(r"(?:^|(?<=; ))([^:;]{1,60}): ([^\W\d]{1,10})(?=;|$)")
_SIZE = re.compile(r"\d+ ?(?:k?g|m?l|cm|x)", re.IGNORECASE)
_YEAR = re.compile(r"\D*(?:19|20)\d\d")


class Heading(NamedTuple):
    level: int
    text: str


class Table(NamedTuple):
    rows: Sequence[Sequence[str]]
    """As the file has them, with any title and empty rows."""


Block = Heading | Table | str
"""Plain text is a paragraph."""


class Cut(NamedTuple):
    passages: list[Passage]
    title: str
    """What stands above the column names of a document that is one table. It may name a currency or a date."""


def cut(blocks: Sequence[Block]) -> Cut:
    if len(blocks) == 1 and isinstance(blocks[0], Table):
        title, rows = _rows(blocks[0])
        return Cut([piece for section, row in rows for piece in _split(section, row, LONGEST_ROW)], title)
    return Cut(list(_Prose().passages(blocks)), "")


def terms_of(passage: Passage, using: Analyser) -> Counter[str]:
    """In a row, "Gluten: no" is found by "gluten-free", and "Vegan: no" is not found by "vegan"."""
    said = _ONE_WORD_FIELD.sub(_as_a_phrase, passage.text)
    found = Counter([*using.terms(said), *negated_terms(said, using)])
    found.update(using.terms(passage.heading))
    own = passage.heading.rpartition(" > ")[2]
    found.update([*using.terms(own), *negated_terms(own, using)] * (HEADING_REPEATS - 1))
    return found


def negated_terms(text: str, using: Analyser) -> list[str]:
    """One for each thing that the text says is absent. "Sem" is no search word, yet it turns a question round."""
    absent = (found[1] or found[2] for found in _absence().finditer(" ".join(words(text))))
    return [NEGATED + term for word in absent for term in using.terms(word)]


@cache
def _listed(name: str) -> list[str]:
    given = (each for data in lexicon("knowledge").values() for each in data[name].split(","))
    return [" ".join(words(each)) for each in given if each.strip()]


@cache
def _absence() -> re.Pattern[str]:
    before, after = ("|".join(_listed(name)) for name in ("without", "free"))
    return re.compile(rf"\b(?:{before}) (\w+)|\b(\w+) (?:{after})\b(?! (?:of|from))")


def _as_a_phrase(field: re.Match[str]) -> str:
    name, value = field[1], " ".join(words(field[2]))
    if value in _listed("yes"):
        return name
    if value not in _listed("no"):
        return field[0]
    said = words(name)
    return "" if not said or _absence().search(" ".join(said)) else f"{_listed('without')[0]} {said[-1]}"


class _Prose:
    def __init__(self) -> None:
        self._headings: list[Heading] = []
        self._paragraphs: list[str] = []
        self._has_body = False

    def passages(self, blocks: Iterable[Block]) -> Iterator[Passage]:
        for block in (part for each in blocks for part in (_parts(each) if isinstance(each, str) else [each])):
            if isinstance(block, Heading):
                yield from self._open(block)
            elif isinstance(block, Table):
                yield from self._flush()
                title, rows = _rows(block)
                for section, row in rows:
                    yield from _split(self._path(title, section), row, LONGEST_ROW)
            else:
                self._paragraphs.append(block)
            self._has_body = not isinstance(block, Heading)
        yield from self._open(Heading(0, ""))

    def _open(self, heading: Heading) -> Iterator[Passage]:
        yield from self._flush()
        last = self._headings[-1] if self._headings else None
        if last and not self._has_body and last.level >= heading.level:
            if last.level == heading.level == QUESTION and len(last.text) < LONGEST_HEADING:
                heading = Heading(QUESTION, f"{last.text} {heading.text}")  # two wordings of one question
            else:
                yield Passage("", last.text)
        self._headings = [*(each for each in self._headings if each.level < heading.level), heading]

    def _flush(self) -> Iterator[Passage]:
        """An answer's paragraphs stay together as far as they fit. Elsewhere only a short one joins the next."""
        is_answer = bool(self._headings) and _is_question(self._headings[-1].text)
        longest, joined = LONGEST_ANSWER if is_answer else LONGEST_PROSE, list[str]()
        for paragraph in self._paragraphs:
            is_open = joined and (is_answer or len(joined[-1]) < SHORTEST_PARAGRAPH)
            if is_open and len(joined[-1]) + len(paragraph) < longest:
                joined[-1] += f"\n{paragraph}"
            else:
                joined.append(paragraph)
        self._paragraphs = []
        for text in joined:
            yield from _split(self._path(), text, longest)

    def _path(self, *below: str) -> str:
        names = [name for name in (*(each.text for each in self._headings), *below) if name]
        return " > ".join(names[-2:])


def _parts(paragraph: str) -> Iterator[Heading | str]:
    """A question or a caption on a line of its own heads what follows it."""
    body: list[str] = []
    for line in filter(None, (" ".join(each.split()) for each in paragraph.splitlines())):
        bare = line.strip("*_ ")
        is_marked = bare != line and line.startswith(("**", "__")) and line.endswith(("**", "__"))
        is_caption = len(bare) <= LONGEST_CAPTION and (is_marked or bare.isupper()) and not any(map(str.isdigit, bare))
        continues = bool(body) and bare[:1].islower() and body[-1][-1:].isalpha()
        if (is_caption or _is_question(bare)) and not continues:
            yield from ["\n".join(body)] * bool(body)
            yield Heading(QUESTION if _is_question(bare) else CAPTION, bare)
            body = []
        else:
            body.append(line)
    yield from ["\n".join(body)] * bool(body)


def _is_question(line: str) -> bool:
    label, colon, _ = line.partition(":")
    is_labelled = bool(colon) and label.lower().strip("*_ ") in _listed("question")
    return len(line) <= LONGEST_HEADING and (line.endswith("?") or (is_labelled and "? " not in line))


def _split(heading: str, text: str, longest: int) -> Iterator[Passage]:
    """Into about equal parts, at the ends of sentences."""
    heading, text = (unicodedata.normalize("NFC", each) for each in (heading, text))
    size, part = len(text) / -(-len(text) // longest), ""
    for piece in pieces_of(text) if len(text) > longest else [text]:
        if part and len(part) + len(piece) / 2 > size:
            yield Passage(heading, part.strip())
            part = ""
        part += piece
    yield Passage(heading, part.strip())


def _rows(table: Table) -> tuple[str, list[tuple[str, str]]]:
    """The table's title, and each row under its column names, with the caption that it stands under."""
    cleaned = ([" ".join(cell.split()) for cell in row] for row in table.rows)
    rows = [row for row in cleaned if any(row)]
    widths = Counter(sum(map(bool, row)) for row in rows)
    usual = max((width for width in widths if width > 1), key=lambda width: (widths[width], width), default=1)
    first = next((n for n, row in enumerate(rows) if _is_as_wide(row, usual)), 0)
    title = " ".join(cell for row in rows[:first] for cell in row if cell)
    title, lead_in = (title, []) if len(title) <= LONGEST_HEADING else ("", [("", title)])
    body = rows[first:]
    names = body.pop(0) if usual > 1 and len(body) > 1 and not any(map(_is_figure, body[0])) else []
    has_captions = not all(next(filter(None, row)).isupper() for row in body)
    section, found = "", lead_in
    for row in body:
        filled = list(filter(None, row))
        if has_captions and usual > 1 and len(filled) == 1 and (filled[0].isupper() or filled[0].endswith(":")):
            found += [("", section)] * bool(section and (not found or found[-1][0] != section))
            section = filled[0][:LONGEST_HEADING]
        elif row != names:  # a printed list repeats its column names on each page
            named = zip([*names, *[""] * len(row)], row, strict=False)
            found.append((section, "; ".join(f"{name}: {cell}" if name else cell for name, cell in named if cell)))
    return title, found + [("", section)] * bool(section and (not found or found[-1][0] != section))


def _is_as_wide(row: Sequence[str], usual: int) -> bool:
    """A title may have a date beside it, and the column names may lack one."""
    filled = sum(map(bool, row))
    return filled >= usual or (filled > max(usual / 2, 2) and not any(map(_is_figure, row)))


def _is_figure(cell: str) -> bool:
    """Whether it looks like a price or a count, and so not like the name of a column."""
    return bool(_FIGURE.fullmatch(cell)) and not _YEAR.fullmatch(cell) and not _SIZE.fullmatch(cell)
