"""Cutting a long message to the passages that best answer a question."""

from collections.abc import Iterable

from akira.language.passages import LONGEST, passages
from akira.memory.recall import matching, similarity
from akira.memory.recall.messages import Query
from akira.memory.recall.ranking import Inquiry
from akira.state.journal import Scope
from akira.storage.excerpts import Excerpt
from akira.storage.sql import Tx

NEAREST_IN_MEANING = 4.0
"""What it counts for a passage to be its message's nearest in meaning: about as much as one rare word."""
CUT = "[…] "


class Cutter:
    def __init__(
        self, tx: Tx, scope: Scope, query: Query, inquiry: Inquiry | None, messages: Iterable[Excerpt]
    ) -> None:
        self._analyser = query.analyser
        uses, total = (inquiry.matches.uses, inquiry.messages) if inquiry else ({}, 0)
        self._worth = {term: query.question.weights.get(term, 1) * matching.rarity(uses[term], total) for term in uses}
        long = [each.key for each in messages if len(each.text) > LONGEST]
        self._nearest = similarity.nearest_passages(tx, scope, query.vector, long)

    def cut(self, message: Excerpt, count: int) -> Excerpt:
        """The message with its best `count` passages, and a mark wherever something is left out."""
        if len(message.text) <= LONGEST or len(parts := passages(message.text)) <= count:
            return message
        scores = [sum(self._worth.get(term, 0) for term in set(self._analyser.terms(part))) for part in parts]
        if (nearest := self._nearest.get(message.key, len(parts))) < len(parts):
            scores[nearest] += NEAREST_IN_MEANING
        best = sorted(range(len(parts)), key=lambda place: -scores[place])[:count]
        marked = [place for place in range(len(parts)) if place in best or place - 1 in best or place == 0]
        return message._replace(text="".join(parts[place] if place in best else CUT for place in marked).strip())
