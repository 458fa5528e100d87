"""The chat itself, in order and in full, a page at a time."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from akira.language.passages import passages
from akira.memory.context import transcript
from akira.memory.context.cutting import CUT
from akira.memory.context.evidence import Evidence
from akira.memory.context.recalled import RecalledSection, mark
from akira.memory.lookups.arguments import Read
from akira.memory.quoting import data
from akira.memory.recall import filters
from akira.memory.recall.messages import EARLIEST, LATEST, Span
from akira.state.errors import InputError
from akira.state.journal import Entry, Scope
from akira.storage import journal
from akira.storage.excerpts import Excerpt
from akira.storage.sql import Tx

BEFORE, AFTER = 4, 15
"""How many messages are read around one."""
BATCH = 200
ASIDE_LENGTH = 300
"""The characters of a message that is shown only because it leads up to another, or corrects it."""
LATEST_CORRECTIONS = 2
FOR_CORRECTIONS = 1000
"""The bytes of a page that one piece of a long message may not take."""

NOTHING = "Nothing was said then, other than what you were shown."

_Part = tuple[Excerpt, Evidence]


def read(tx: Tx, scope: Scope, wanted: Read, asked: Entry, section: RecalledSection) -> list[str]:
    """Fill the empty `section` with the page, and give what there is to say of it."""
    parts = _parts(tx, scope, wanted, asked, section.bytes_left - FOR_CORRECTIONS)
    pages = list(islice(_pages(parts, section), wanted.page - 1, wanted.page + 1))
    if not pages:
        raise InputError("page: the reading ends before it")
    page, *later = pages
    for part in page:
        _offer(section, *part)
    return [NOTHING] * (not section.text) + [f"There is more on page {wanted.page + 1}."] * len(later)


def _pages(parts: Iterable[_Part], like: RecalledSection) -> Iterator[list[_Part]]:
    """Pages are cut as if the model had been shown nothing, so that a page's number always means the same."""
    trial, page = like.blank(), list[_Part]()
    for part in parts:
        if not _offer(trial, *part):
            if page:
                yield page
            trial, page = like.blank(), []
            _offer(trial, *part)
        page.append(part)
    yield page


def _offer(section: RecalledSection, piece: Excerpt, evidence: Evidence) -> bool:
    if section.has(piece.key):
        return mark(piece.key) in section.seen
    said, newer = evidence.with_newer([piece.key], 0, section)
    return section.take([piece, *map(_aside, said[1:][-LATEST_CORRECTIONS:])], newer, 0)


def _parts(tx: Tx, scope: Scope, wanted: Read, asked: Entry, longest: int) -> Iterator[_Part]:
    """Each message, and a long one in pieces of at most `longest` bytes."""
    lead_up: list[Entry] = []
    if wanted.message:
        found = journal.at_positions(tx, scope, [wanted.message])
        if not found:
            raise InputError("message: there is none with that number")
        lead_up = journal.latest(tx, scope, BEFORE, before=found[0])
        entries = chain(lead_up, found, journal.sent_after(tx, scope, found[0].sent_at, found[0].position, AFTER))
    else:
        entries = chain(_sent_in(tx, scope, filters.span(scope, wanted.since, wanted.until) or (EARLIEST, LATEST)))
    keys = (entry.key for entry in entries if entry.is_evidence and entry.text and entry.key != asked.key)
    while batch := list(islice(keys, BATCH)):
        evidence = Evidence(tx, scope, batch)
        for said in map(evidence.messages.__getitem__, batch):
            leads_up = any(each.key == said.key for each in lead_up)
            yield from ((piece, evidence) for piece in ([_aside(said)] if leads_up else _pieces(said, longest)))


def _sent_in(tx: Tx, scope: Scope, span: Span) -> Iterator[Entry]:
    reached, end = (span[0], 0), span[1]
    while entries := [each for each in journal.sent_after(tx, scope, *reached, BATCH) if each.sent_at < end]:
        yield from entries
        reached = entries[-1].sent_at, entries[-1].position


def _aside(message: Excerpt) -> Excerpt:
    return message._replace(text=transcript.shortened(message.text, ASIDE_LENGTH))


def _pieces(message: Excerpt, longest: int) -> Iterator[Excerpt]:
    piece = ""
    for passage in passages(message.text):
        if piece and len(data(piece + passage).encode()) > longest:
            yield message._replace(text=f"{piece}{CUT}".rstrip())
            piece = CUT
        piece += passage
    yield message._replace(text=piece)
