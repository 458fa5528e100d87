"""Taking what a person removed out of the texts that repeat it: the bot's replies, quotes, commands and metadata.

What people wrote themselves is never changed here.
"""

from collections.abc import Collection, Container, Iterator, Set
from dataclasses import replace
from typing import Any, Self, TypeVar

from akira.language import words
from akira.language.terms import terms
from akira.privacy import clues as clue
from akira.privacy.masking import Finder
from akira.privacy.occurrences import Speakers
from akira.state.journal import Draft, Entry, Scope
from akira.storage.removals import Hashed, Removal
from akira.storage.sql import Tx

D = TypeVar("D", bound=Draft)


class Echoes:
    def __init__(self, tx: Tx, scope: Scope, clues: Container[str], source: int, going: Collection[Entry] = ()) -> None:
        """`source` is the position of the first message that goes. `going` are those still in the journal."""
        self._clues = clues
        self._key_at = {entry.position: entry.key for entry in going}
        self.finder = Finder(clues)
        self.speakers = Speakers(tx, scope, self.finder.spelt, self._key_at.keys(), source)

    @classmethod
    def of_earlier(cls, tx: Tx, scope: Scope, removals: Collection[Removal]) -> Self:
        return cls(tx, scope, Hashed(tx, scope.room, removals), min(each.source for each in removals))

    @property
    def room_is_gone(self) -> bool:
        return clue.EVERYTHING in self._clues

    def without(self, message: D, spared: Set[str] = frozenset()) -> D:
        """The message less what was removed, but for the `spared` terms."""
        changes: dict[str, Any] = {}
        if message.role == "assistant" or message.origin == "command":
            changes["text"] = self._blanked(message, message.text, spared)
        if message.metadata:
            changes["metadata"] = self._blanked(message, message.metadata, spared)
        if message.quote and self._quotes_what_went(message.quote):
            changes |= {"quote": None, "quoted": None}
        elif message.quote and "text" in message.quote:
            changes["quote"] = {**message.quote, "text": self._blanked(message, message.quote["text"], spared)}
        if isinstance(message, Entry) and message.topic and self._is_lost_topic(message.topic, message.person):
            changes["topic"] = None
        is_changed = any(getattr(message, name) != value for name, value in changes.items())
        return replace(message, **changes) if is_changed else message

    def _quotes_what_went(self, quote: dict[str, Any]) -> bool:
        if "message_id" in quote and clue.MESSAGE_ID.format(quote["message_id"]) in self._clues:
            return True
        if "author_id" in quote:
            return clue.AUTHOR_ID.format(quote["author_id"]) in self._clues
        return "author_name" in quote and clue.AUTHOR_NAME.format(quote["author_name"]) in self._clues

    def _is_lost_topic(self, topic: str, person: int) -> bool:
        is_theirs = clue.PERSON.format(person) in self._clues
        return any(
            (is_theirs or self._is_value(term) or not self.speakers.has_said(term))
            and not self.speakers.has_said(term, person)
            for term in self.finder.found_in(topic)
        )

    def _blanked(self, message: Draft, value: Any, spared: Set[str]) -> Any:
        found = self.finder.found_in(value) - spared
        return self.finder.blanked(value, found and self._taken(message, str(value), found))

    def _taken(self, message: Draft, text: str, found: set[str]) -> set[str]:
        """Those of the terms found in a part of the message that came from what was removed."""
        cited = list(self._cited(message, text))
        taken = {term for term in found if self._is_value(term) or any(f"{at}{term}" in self._clues for at in cited)}
        if taken and not self._is_about_them(message, text):
            taken = {term for term in taken if not self.speakers.has_said(term, message.person)}
        # Any other word of a removed message counts only if there is nowhere else that it could have come from.
        return taken | {term for term in found - taken if not self.speakers.has_said(term)}

    def _is_value(self, term: str) -> bool:
        return clue.VALUE.format(term) in self._clues

    def _is_about_them(self, message: Draft, text: str) -> bool:
        """A reply that names the person is about them, whoever else lives in the same town."""
        asked = (clue.PERSON.format(message.person), *map(clue.CALLED.format, words(text)))
        return any(each in self._clues for each in asked)

    def _cited(self, message: Draft, text: str) -> Iterator[str]:
        """For each removed message that this one is, answers, quotes or repeats: how the clues to its terms begin."""
        keys = [message.answers, message.quoted]
        if isinstance(message, Entry):
            follows = message.role == "assistant" and message.answers is None
            keys += [message.key, self._key_at.get(message.position - 1) if follows else None]
        yield from (clue.IN_MESSAGE.format(key, "") for key in keys if key)
        held = terms(text)
        for length in range(2, clue.OPENING + 1):
            for start in range(len(held) - length + 1):
                if clue.OPENS.format(opening := " ".join(held[start : start + length])) in self._clues:
                    yield clue.UNDER_OPENING.format(opening, "")
