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
SHOWN_ALREADY = 0.3
"""What is left of a word's worth once a passage has it, so that the next passage serves the rest of the question."""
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
        held = [self._worth.keys() & self._analyser.terms(part) for part in parts]
        nearest, best, worth = self._nearest.get(message.key), list[int](), dict(self._worth)
        while len(best) < count:
            scores = {
                place: sum(worth[term] for term in terms) + NEAREST_IN_MEANING * (place == nearest)
                for place, terms in enumerate(held)
                if place not in best
            }
            best.append(max(scores, key=scores.__getitem__))
            worth |= {term: worth[term] * SHOWN_ALREADY for term in held[best[-1]]}
        marked = [place for place in range(len(parts)) if place in best or place - 1 in best or place == 0]
        return message._replace(text="".join(parts[place] if place in best else CUT for place in marked).strip())
