"""One turn's lookups: what a search or a reading shows, within the bounds of a call and of the turn."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from langchain_core.tools import ToolException
from numpy.typing import NDArray
from pydantic import ValidationError

from akira.memory.context import hits
from akira.memory.context.evidence import fill
from akira.memory.context.gathering import TurnContext
from akira.memory.context.lines import Writer
from akira.memory.context.prompt import Prompt
from akira.memory.context.recalled import RecalledSection
from akira.memory.lookups import reading
from akira.memory.lookups.arguments import Read, Search
from akira.memory.lookups.tools import SEARCH
from akira.memory.quoting import clipped, data, defused
from akira.memory.recall import filters, messages, question, searching, similarity
from akira.memory.recall.indexing import analysers
from akira.memory.recall.messages import ANYWHERE, Found, Query
from akira.memory.services import Services
from akira.state.errors import InputError
from akira.state.inputs import Conversation, every_string
from akira.state.journal import WHOLE_ROOM, Scope
from akira.state.results import Recalled
from akira.storage import directory
from akira.storage.directory import Member
from akira.storage.sql import Tx
from akira.storage.traces import Lookup, Named

SMALLEST, LARGEST = 2000, 6000
"""The bytes of one result. Between these it is a third of the prompt's budget."""
FULL_RESULTS = 3
"""A turn's results together are no longer than so many."""
MOST_LOOKUPS = 10
REMARKS = 400
"""The bytes of a result that are kept for what it says of itself."""
LONGEST_LIST = 200
OF_A_KIND = {"fact": 3, "knowledge": 6}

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
            within = filters.within(tx, scope, wanted.speaker, wanted.since, wanted.until)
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
            return section, reading.read(tx, scope, wanted, self._asked, section)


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
