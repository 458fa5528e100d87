"""The chat itself, in order and in full, a page at a time."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
from langchain_core.tools import ToolException
from numpy.typing import NDArray
from pydantic import ValidationError

from akira.language.tokens import passages
from akira.memory.context import hits, prompt
from akira.memory.context.evidence import Evidence, fill
from akira.memory.context.gathering import TurnContext
from akira.memory.context.lines import CUT, RecalledSection, Writer, mark
from akira.memory.context.prompt import Prompt
from akira.memory.lookups.tools import SEARCH, Read, Search
from akira.memory.quoting import clipped, data, defused
from akira.memory.recall import messages, question, searching, similarity
from akira.memory.recall.indexing import analysers
from akira.memory.recall.messages import ANYWHERE, EARLIEST, LATEST, Found, Query, Span
from akira.memory.services import Services
from akira.state.errors import InputError
from akira.state.inputs import Conversation, every_string
from akira.state.journal import WHOLE_ROOM, Entry, Scope
from akira.state.results import Recalled
from akira.storage import directory, journal
from akira.storage.directory import Member
from akira.storage.excerpts import Excerpt
from akira.storage.sql import Tx
from akira.storage.traces import Lookup, Named

BEFORE, AFTER = 4, 15
"""How many messages are read around one."""
BATCH = 200
ASIDE_LENGTH = 300
"""The characters of a message that is shown only because it leads up to another, or corrects it."""
LATEST_CORRECTIONS = 2
FOR_CORRECTIONS = 1000
"""The bytes of a page that one piece of a long message may not take."""

NOTHING_THERE = "Nothing was said then, other than what you were shown."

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
    return [NOTHING_THERE] * (not section.text) + [f"There is more on page {wanted.page + 1}."] * len(later)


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
        lead_up = journal.lead_up(tx, scope, found[0], BEFORE)
        entries = chain(lead_up, found, journal.sent_after(tx, scope, found[0].sent_at, found[0].position, AFTER))
    else:
        entries = chain(_sent_in(tx, scope, messages.span(scope, wanted.since, wanted.until) or (EARLIEST, LATEST)))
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
    return message._replace(text=prompt.shortened(message.text, ASIDE_LENGTH))


def _pieces(message: Excerpt, longest: int) -> Iterator[Excerpt]:
    piece = ""
    for passage in passages(message.text):
        if piece and len(data(piece + passage).encode()) > longest:
            yield message._replace(text=f"{piece}{CUT}".rstrip())
            piece = CUT
        piece += passage
    yield message._replace(text=piece)


SMALLEST, LARGEST = 2000, 6000
"""The bytes of one result. Between these it is a third of the prompt's budget."""
FULL_RESULTS = 3
"""A turn's results together are no longer than so many."""
MOST_LOOKUPS = 10
REMARKS = 400
"""The bytes of a result that are kept for what it says of itself."""
LONGEST_LIST = 200
OF_A_KIND = {"fact": 3, "knowledge": 12}

USED_UP = "No more lookups in this turn. Answer from what you have, and say what you did not find."
NOTHING = "Nothing matches."
NOTHING_NEW = "Nothing matches, other than what you were shown."
MORE = "There are more matches. Search again to see them, or narrow the search."


class Lookups:
    """Each lookup is noted in `prompt`, which is all that a turn has to keep from one round to the next."""

    def __init__(
        self,
        services: Services,
        conversation: Conversation,
        scope: Scope,
        turn: TurnContext,
        prompt: Prompt,
        after_each: Callable[[], None] = lambda: None,
    ) -> None:
        self._services, self._conversation, self._asked = services, conversation, turn.entry
        self._wording, self._redact = turn.wording(scope), services.redactor(scope.profile)
        self._prompt, self._after_each = prompt, after_each
        self._size = min(max(services.settings.prompt_tokens, SMALLEST), LARGEST)
        self._one_at_a_time = threading.Lock()

    def __call__(self, tool: str, given: dict[str, Any]) -> str:
        """The result. Bad arguments raise a ToolException, whose message is for the model."""
        with self._one_at_a_time:
            done = self._prompt.lookups
            if len(done) >= MOST_LOOKUPS or sum(each["size"] for each in done) > (FULL_RESULTS - 1) * self._size:
                return USED_UP
            try:
                redacted = every_string(given, self._redact)
                wanted = (Search if tool == SEARCH else Read).model_validate(redacted)
                section, remarks = self._search(wanted) if isinstance(wanted, Search) else self._read(wanted)
            except (ValidationError, InputError) as error:
                raise ToolException(f"Bad arguments. {defused(clipped(_explained(error), SMALLEST // 2))}") from None
            text = "\n".join(filter(None, [section.text, *remarks]))
            named = [Named(item.kind, item.id, round(item.score, 3)) for item in section.others]
            arguments = wanted.model_dump(mode="json", exclude_defaults=True)
            keys, size = list(section.messages), len(text.encode())
            done.append(Lookup(tool=tool, arguments=arguments, keys=keys, named=named, size=size))
            self._prompt.seen = sorted({*self._prompt.seen, *section.seen})
            self._after_each()
            return text

    @contextmanager
    def _reading(self) -> Iterator[tuple[Tx, Scope]]:
        """Who may read what is looked up anew. The time zone stays the turn's, since a run may have its own."""
        with self._services.reading(self._conversation) as (tx, scope):
            yield tx, replace(scope, profile=scope.profile.model_copy(update={"timezone": self._wording.zone.key}))

    def _section(self, scope: Scope, members: Sequence[Member]) -> RecalledSection:
        writer, most = Writer(scope, members, self._wording), self._services.settings.recall_limit
        return RecalledSection(writer, self._size - REMARKS, most, self._prompt.seen, is_numbered=True)

    def _search(self, wanted: Search) -> tuple[RecalledSection, list[str]]:
        services, texts = self._services, list(dict.fromkeys(wanted.queries))
        with self._reading() as (tx, scope):
            within = messages.within(tx, scope, wanted.speaker, wanted.since, wanted.until)
        vectors = [similarity.embed_query(services, scope, text) for text in texts]
        with self._reading() as (tx, scope):
            members, using = directory.members(tx, scope.room), analysers(tx, scope)
            section, searches, others = self._section(scope, members), list[Found](), list[Recalled]()
            for text, vector in zip(texts, vectors, strict=True):
                asked = question.read(text, services.now(), scope.profile.zone, using)
                query = Query(asked, using[0], vector, members, [self._asked.position], within)
                searches += filter(None, [messages.rank(tx, scope, query)])
                others += searching.other_kinds(services, tx, scope, text, OF_A_KIND, vector, within)
            matches = [(found, hits.matching(found)) for found in searches]
            others.sort(key=lambda item: -item.score)
            left_out = fill(tx, scope, section, searches, hits.exchanges(matches, section), others)
        remarks = []
        if not section.text and not left_out:
            remarks.append(NOTHING_NEW if others or any(some.any() for _, some in matches) else NOTHING)
        if unused := ", ".join(dict.fromkeys(word for found in searches for word in _unused_words(found, scope))):
            where = "" if within == ANYWHERE else " that passes the filters"
            remarks.append(f"No message{where} has these words: {data(unused[:LONGEST_LIST])}")
        return section, remarks + [MORE] * any(hit.has_words for hit in left_out)

    def _read(self, wanted: Read) -> tuple[RecalledSection, list[str]]:
        with self._reading() as (tx, scope):
            section = self._section(scope, directory.members(tx, scope.room))
            return section, read(tx, scope, wanted, self._asked, section)


def _unused_words(found: Found, scope: Scope) -> Iterator[str]:
    """A large room is read in part, and a word may be in the rest. With `per_member` the rest is other people's."""
    read, counting = found.ranking.talk.lines["position"], found.is_within & ~found.hidden

    def is_used(positions: NDArray[np.int64]) -> bool:
        may_be_elsewhere = scope.member == WHOLE_ROOM and not np.isin(positions, read).all()
        return may_be_elsewhere or bool(np.isin(positions, read[counting]).any())

    used = {each.asked for each in found.inquiry.matches.found if is_used(each.postings.positions)}
    used |= found.inquiry.speakers.terms
    question = found.inquiry.question
    return (word for term, word in question.words.items() if term in question.subject and term not in used)


def _explained(error: ValidationError | InputError) -> str:
    if isinstance(error, InputError):
        return str(error)
    return "; ".join(": ".join([*map(str, each["loc"][:1]), each["msg"]]) for each in error.errors())
