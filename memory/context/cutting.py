"""Cutting a long message to the passages that best answer a question."""

from collections.abc import Iterable, Sequence

from akira.language.passages import LONGEST, passages
from akira.language.terms import terms
from akira.memory.recall import matching, similarity
from akira.memory.recall.messages import Found
from akira.state.journal import Scope
from akira.storage.excerpts import Excerpt
from akira.storage.sql import Tx

NEAREST_IN_MEANING = 4.0
"""What it counts for a passage to be its message's nearest in meaning: about as much as one rare word."""
SHOWN_ALREADY = 0.3
"""What is left of a word's worth once a passage has it, so that the next passage serves the rest of the question."""
CUT = "[…] "


class Cutter:
    def __init__(self, tx: Tx, scope: Scope, searches: Sequence[Found], messages: Iterable[Excerpt]) -> None:
        self._terms = searches[0].query.analyser.terms if searches else terms
        self._worth = {
            term: found.query.question.weights.get(term, 1) * matching.rarity(uses, found.inquiry.messages)
            for found in searches
            for term, uses in found.inquiry.matches.uses.items()
        }
        long = [each.key for each in messages if len(each.text) > LONGEST]
        self._nearest = similarity.nearest_passages(tx, scope, searches[0].query.vector if searches else None, long)

    def cut(self, message: Excerpt, count: int) -> Excerpt:
        """The message with its best `count` passages, and a mark wherever something is left out."""
        if len(message.text) <= LONGEST or len(parts := passages(message.text)) <= count:
            return message
        held = [self._worth.keys() & self._terms(part) for part in parts]
        nearest, best, worth = self._nearest.get(message.key), list[int](), dict(self._worth)
        while len(best) < count:
            scores = {
                place: sum(worth[term] for term in some) + NEAREST_IN_MEANING * (place == nearest)
                for place, some in enumerate(held)
                if place not in best
            }
            best.append(max(scores, key=scores.__getitem__))
            worth |= {term: worth[term] * SHOWN_ALREADY for term in held[best[-1]]}
        marked = [place for place in range(len(parts)) if place in best or place - 1 in best or place == 0]
        return message._replace(text="".join(parts[place] if place in best else CUT for place in marked).strip())
