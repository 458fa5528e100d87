"""Where in a room a term occurs, and who said it, by the search index: no removal reads the whole room."""

import sys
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
EVER = sys.maxsize
"""A position after every message."""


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

    def __init__(self, tx: Tx, scope: Scope, spelt: Mapping[str, Set[str]], going: Set[int]) -> None:
        """`going` holds positions."""
        self._tx, self._scope, self._spelt, self._going = tx, scope, spelt, going
        self._positions: dict[str, list[int]] = {}
        self._firsts: dict[tuple[frozenset[str], int | None], tuple[int, int]] = {}

    def places(self, sought: Collection[str]) -> dict[str, list[int]]:
        if new := {term: self._spelt.get(term, ()) for term in sought if term not in self._positions}:
            self._positions |= positions(self._tx, self._scope, new)
        return {term: self._positions[term] for term in sought}

    def had_said(
        self, held: Collection[str], *, person: int | None = None, by: int = EVER, or_the_bot_by: int = 0
    ) -> bool:
        """Whether one message has all these terms: this person's or anyone's before `by`, or an early reply."""
        asked = frozenset(held), person
        if asked not in self._firsts:
            places = set.intersection(*map(set, self.places(asked[0]).values())) - self._going
            self._firsts[asked] = self._look(sorted(places), person)
        users, bots = self._firsts[asked]
        return users < by or bots < min(or_the_bot_by, by)

    def _look(self, places: list[int], wanted: int | None) -> tuple[int, int]:
        """The first of these positions that is the wanted user's, and the first that is the bot's."""
        starts, bots = [0, *range(FIRST_LOOK, len(places), LATER_LOOKS)], EVER
        for start, end in zip(starts, [*starts[1:], len(places)], strict=True):
            batch = places[start:end]
            for at, person, role in sorted(removal.speakers_at(self._tx, self._scope.room, batch)) if batch else ():
                if role != "user":
                    bots = min(bots, at)
                elif wanted in (None, person):
                    return at, bots
        return EVER, bots
