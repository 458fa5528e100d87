"""Where in a room a term occurs, and who said it, by the search index: no removal reads the whole room."""

from collections.abc import Collection, Iterable, Mapping, Set
from itertools import chain

from akira.language.terms import analyser
from akira.memory.recall.indexing import analysers
from akira.privacy.masking import SHORTEST_ROOT
from akira.state.journal import Scope
from akira.storage import index, journal, removal, spellings
from akira.storage.sql import Tx

FIRST_LOOK = 16
LATER_LOOKS = 2000


def positions(tx: Tx, scope: Scope, spelt: Mapping[str, Iterable[str]]) -> dict[str, list[int]]:
    """For each term, given with some words that hold it, the positions of the messages that have it, in order."""
    # A room in another language has its words indexed under other terms than those that removals work with.
    others = [each for each in analysers(tx, scope) if each.version != analyser().version]
    indexed = {
        term: {term, *(form for each in others for word in words for form in each.terms(word))}
        for term, words in spelt.items()
    }
    found = index.postings(tx, scope.room, set(chain(*indexed.values())), journal.head(tx, scope.room).position)
    return {
        term: sorted({at for form in forms if form in found for at in found[form].positions.tolist()})
        for term, forms in indexed.items()
    }


def longer_terms(tx: Tx, room: int, sought: Collection[str]) -> dict[str, list[str]]:
    """For each term, the room's terms that have it inside: "amoluand" for "luand"."""
    roots = [term for term in sought if len(term) >= SHORTEST_ROOT]
    known = spellings.every(tx, room) if roots else []
    return {root: [term for term in known if root in term] for root in roots}


class Speakers:
    """Who has used a term in a message that stays."""

    def __init__(
        self, tx: Tx, scope: Scope, spelt: Mapping[str, Set[str]], going: Set[int], bot_counts_before: int
    ) -> None:
        """`going` holds positions. The bot counts as a speaker only before it could have copied the term."""
        self._tx, self._scope, self._spelt, self._going, self._before = tx, scope, spelt, going, bot_counts_before
        self._positions: dict[str, list[int]] = {}
        self._answers: dict[tuple[str, int | None], bool] = {}

    def places(self, sought: Collection[str]) -> dict[str, list[int]]:
        if new := {term: self._spelt.get(term, ()) for term in sought if term not in self._positions}:
            self._positions |= positions(self._tx, self._scope, new)
        return {term: self._positions[term] for term in sought}

    def has_said(self, term: str, person: int | None = None) -> bool:
        """Whether this person has; with no person, whether anyone has."""
        if (term, person) not in self._answers:
            self._answers[term, person] = self._look(self.places([term])[term], person)
        return self._answers[term, person]

    def _look(self, places: list[int], wanted: int | None) -> bool:
        starts = [0, *range(FIRST_LOOK, len(places), LATER_LOOKS)]
        for start, end in zip(starts, [*starts[1:], len(places)], strict=True):
            batch = [at for at in places[start:end] if at not in self._going]
            for at, person, role in removal.speakers_at(self._tx, self._scope.room, batch) if batch else ():
                if wanted in (None, person) if role == "user" else wanted is None and at < self._before:
                    return True
        return False
