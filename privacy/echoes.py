"""Taking what a person removed out of the messages that repeat it: the bot's replies, quotes, commands and metadata.

What people wrote themselves is never changed here.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from akira.language import words
from akira.language.terms import terms
from akira.privacy.masking import Finder, telling_terms
from akira.state.journal import Entry, Scope
from akira.storage import directory, removal
from akira.storage.sql import Tx

OPENING = 3
"""A text that has this many of a message's first terms in a row is taken to cite it."""


@dataclass(frozen=True, kw_only=True)
class Loss:
    """What is going, of the scope's person's."""

    deleted: Sequence[Entry] = ()
    edited: Sequence[Entry] = ()
    """As they were before."""
    absent_id: str | None = None
    """The id of a message that was deleted before it arrived."""
    values: Set[str] = frozenset()
    """The terms of the facts that go. They are blanked even where someone else has used the same word."""
    spared: Set[str] = frozenset()
    """Terms that are still true: those of an edit's new text, or of facts that stay."""
    user_ids: Collection[str] = ()
    """Set where the person is being erased: then nothing may name them."""
    names: Collection[str] = ()
    ever: bool = False
    """Look before the first of these messages too."""


class Echoes:
    def __init__(self, tx: Tx, scope: Scope, loss: Loss) -> None:
        self._tx, self._scope, self._loss = tx, scope, loss
        self._sources = [*loss.deleted, *loss.edited]
        self._deleted = {entry.key for entry in loss.deleted}
        self._deleted_ids = removal.ids_of(tx, scope.room, self._deleted) | ({loss.absent_id or ""})
        # Of an erased person's exchanges, the bot's half is the bot's own wording.
        said = [entry for entry in self._sources if entry.role == "user" or len(self._sources) == 1]
        self._words: dict[int | None, set[str]] = {
            entry.key: telling_terms([entry.text]) - loss.spared for entry in said
        }
        self._incidental = set[str]().union(*self._words.values())
        self._key_at = {entry.position: entry.key for entry in said}
        self._openings = defaultdict(list)
        for entry in said:
            self._openings[tuple(terms(entry.text)[:OPENING])].append(entry.key)
        self._finder = Finder(self._incidental | loss.values, loss.user_ids)

    def rewritten(self) -> Iterator[tuple[Entry, Entry]]:
        """Each message that has to change, as it is and as it will be."""
        for entry in removal.repeaters(self._tx, self._scope.room, () if self._loss.ever else self._sources):
            if entry.key not in self._deleted and (changed := self._without(entry)) != entry:
                yield entry, changed

    def _without(self, entry: Entry) -> Entry:
        changes: dict[str, Any] = {}
        if entry.role == "assistant" or entry.origin == "command":
            changes["text"] = self._blanked(entry, entry.text)
        if entry.metadata:
            changes["metadata"] = self._blanked(entry, entry.metadata)
        if entry.quoted in self._deleted or (entry.quote and self._quotes_what_goes(entry.quote)):
            changes |= {"quote": None, "quoted": None}
        elif entry.quote and "text" in entry.quote:
            changes["quote"] = {**entry.quote, "text": self._blanked(entry, entry.quote["text"])}
        return replace(entry, **changes) if changes else entry

    def _quotes_what_goes(self, quote: dict[str, Any]) -> bool:
        if quote.get("message_id") in self._deleted_ids:
            return True
        if "author_id" in quote:
            return quote["author_id"] in self._loss.user_ids
        return quote.get("author_name") in self._loss.names

    def _blanked(self, entry: Entry, value: Any) -> Any:
        found = self._finder.found_in(value)
        return self._finder.blanked(value, found and self._taken_from_loss(entry, str(value), found))

    def _taken_from_loss(self, entry: Entry, text: str, found: set[str]) -> set[str]:
        """Those of the terms found in a part of `entry` that came from what is going."""
        taken = found & self._loss.values
        for key in self._cited(entry, text):
            taken |= found & self._words.get(key, set())
        if entry.person != self._scope.person and self._own_name.isdisjoint(words(text)):
            taken = {term for term in taken if entry.person not in self._speakers[term]}
        # Any other word of a removed message counts only if there is nowhere else that it could have come from.
        return taken | {term for term in found - taken if not self._speakers[term]}

    def _cited(self, entry: Entry, text: str) -> Iterator[int | None]:
        """The keys of the messages that `entry` is, answers, quotes or repeats."""
        yield from (entry.key, entry.answers, entry.quoted)
        if entry.role == "assistant" and entry.answers is None:
            yield self._key_at.get(entry.position - 1)
        held = terms(text)
        for length in range(2, OPENING + 1):
            for start in range(len(held) - length + 1):
                yield from self._openings.get(tuple(held[start : start + length]), ())

    @cached_property
    def _speakers(self) -> defaultdict[str, set[int | None]]:
        """For each term, who has used it in a message that stays. None is the bot, before it could have copied it."""
        speakers: defaultdict[str, set[int | None]] = defaultdict(set)
        going = {entry.key for entry in self._sources}
        first = min((entry.position for entry in self._sources), default=0)
        for key, person, role, text in removal.texts(self._tx, self._scope.room, bot_before=first):
            for term in self._finder.found_in(text) if key not in going else ():
                speakers[term].add(person if role == "user" else None)
        return speakers

    @cached_property
    def _own_name(self) -> set[str]:
        """A reply that names the person is about them, whoever else lives in the same town."""
        members = directory.members(self._tx, self._scope.room)
        own, others = set[str](), set[str]()
        for member in members:
            (own if member.person == self._scope.person else others).update(words(member.name or member.user_id))
        return own - others
