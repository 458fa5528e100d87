"""What a turn's prompt recalls, which depends on the message and on whether the model can search for more."""

from collections.abc import Collection, Sequence

from akira.language.signals import LIKELY
from akira.memory import knowledge
from akira.memory.context import hits, prompt
from akira.memory.context.evidence import fill
from akira.memory.context.lines import RecalledSection, item_line
from akira.memory.context.queries import Asking, Need
from akira.memory.recall import matching, messages, searching
from akira.memory.recall.messages import Found, Query
from akira.memory.services import Services
from akira.models.requests import ToolUse
from akira.state.journal import Scope
from akira.storage import journal
from akira.storage.directory import Member
from akira.storage.sql import Tx

MOST_OF_A_KIND = {"fact": 12, "episode": 3}
FEW_OF_A_KIND = {"fact": 4, "episode": 3}

# In bytes.
FIRST_PASS = 2400
"""For a model that can search for the rest, unless `memory_tokens` is set."""
FIRST_PASS_OF_A_PERIOD = 6000
OF_KNOWLEDGE, OF_KNOWLEDGE_AT_MOST = 3600, 8000
"""Beside the first pass, for a model that can be made to search and for one that cannot."""
SHARE_OF_KNOWLEDGE = 0.6
MOST_KNOWN = 40
FOR_A_REMARK = 900
"""A message that asks nothing needs no evidence, only the few lines that it brings to mind."""

SURE = -1.0
"""The log odds from which a first pass is taken to hold the answer."""


class Selection:
    def __init__(
        self,
        services: Services,
        tx: Tx,
        scope: Scope,
        asking: Asking,
        members: Sequence[Member],
        in_view: Collection[int],
        *,
        has_documents_in_view: bool = False,
    ) -> None:
        """`in_view` has the keys of the messages that the prompt shows anyway."""
        self._services, self._tx, self._scope, self._asking = services, tx, scope, asking
        self._members, self._in_view = members, in_view
        self._has_documents_in_view = has_documents_in_view

    def for_a_person(self, section: RecalledSection) -> None:
        """A person cannot be left to pass over what does not fit, as a model can."""
        if self._asking.recalls:
            self._add_knowledge(section, widely=False)
            query, found = self._ranked()
            chosen = hits.by_rank(found, hits.near_the_best(found, hits.SURE_WITHIN), section) if found else []
            self._fill(section, query, found, chosen, with_notes=False)

    def for_a_model(self, section: RecalledSection, tool_use: ToolUse) -> bool:
        """Fill the section, and say whether the model must search before it answers."""
        asking = self._asking
        if not asking.recalls or section.bytes_left <= 0:
            return False
        section.is_numbered = bool(tool_use)
        self._add_knowledge(section, widely=tool_use is not ToolUse.ON_DEMAND)
        if asking.need is Need.NONE:
            return False
        query, found = self._ranked()
        if found and query.within.span:
            if tool_use:
                self._narrow(section, FIRST_PASS_OF_A_PERIOD)
            section.open_with(prompt.period_heading(section.writer.wording, query.within.span, self._services.now()))
            self._fill(section, query, found, hits.of_period(found, section, self._naming_the_asker(query)))
            return False
        if is_remark := asking.is_remark and not query.question.periods:
            section.bytes_left = min(section.bytes_left, FOR_A_REMARK)
        if found is None:
            self._fill(section, query, None, [])
            return False
        is_unsure = not is_remark and asking.need is Need.PAST and not _is_sure(found)
        if tool_use is ToolUse.NONE or (tool_use is ToolUse.OPTIONAL and is_unsure):
            section.is_numbered = False
            self._fill(section, query, found, hits.by_rank(found, hits.above_noise(found), section))
            return False
        self._narrow(section, FIRST_PASS)
        wanted = hits.above_noise(found) & (found.ranking.odds > hits.best_odds(found) - hits.GOOD_WITHIN)
        self._fill(section, query, found, hits.exchanges([(found, wanted)], section))
        return is_unsure and not all(map(section.has, found.ranking.talk.lines["key"][hits.tells_something(found)]))

    def _ranked(self) -> tuple[Query, Found | None]:
        query = self._asking.query(self._tx, self._members, self._in_view)
        return query, messages.rank(self._tx, self._scope, query)

    def _add_knowledge(self, section: RecalledSection, *, widely: bool) -> None:
        size = OF_KNOWLEDGE_AT_MOST if widely else OF_KNOWLEDGE
        asking, left = self._asking, min(size, section.bytes_left * SHARE_OF_KNOWLEDGE)
        most = min(MOST_KNOWN, -(-section.items_left // 2))
        found = knowledge.search(
            self._tx, self._scope, asking.text, most, asking.vector, asking.cues_for_knowledge, widely=widely
        )
        for item in (each for each in found if not (each.author and self._has_documents_in_view)):
            before = section.bytes_left
            if len(item.text.encode()) <= left and section.take(
                [], {item: item_line(item, section.writer.wording)}, item.score
            ):
                left -= before - section.bytes_left

    def _narrow(self, section: RecalledSection, size: int) -> None:
        if self._scope.profile.memory_tokens is None:
            section.bytes_left = min(section.bytes_left, size)

    def _fill(
        self,
        section: RecalledSection,
        query: Query,
        found: Found | None,
        chosen: Sequence[hits.Hit],
        *,
        with_notes: bool = True,
    ) -> None:
        limits = FEW_OF_A_KIND if section.is_numbered else MOST_OF_A_KIND
        services, tx, scope, text = self._services, self._tx, self._scope, self._asking.with_subject
        others = searching.other_kinds(services, tx, scope, text, limits, query.vector, query.within, for_prompt=True)
        fill(tx, scope, section, [found] if found else [], chosen, others, with_notes=with_notes)

    def _naming_the_asker(self, query: Query) -> list[int]:
        """The positions of the messages that have the asker's first name."""
        names = [each.name or "" for each in self._members if each.person == self._scope.person]
        terms = [term for name in names for term in query.analyser.terms(name)[:1]]
        postings = matching.postings(self._tx, self._scope, terms, journal.head(self._tx, self._scope.room).position)
        return [position for each in postings.values() for position in each.positions.tolist()]


def _is_sure(found: Found) -> bool:
    """A count, or the whole course of a matter, is never in one message."""
    question = found.inquiry.question
    return hits.best_odds(found) >= SURE and question.signals["thread"] < LIKELY
