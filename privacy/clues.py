"""What a removal takes away, and the clues by which a text that repeats it is recognised.

A clue is a short string: a term, or one of the forms below. While a removal runs they are plain. Afterwards they are
kept for a day as keyed hashes, for replies that were still being written and for the search of a long room.
"""

from collections.abc import Collection, Iterator, Sequence, Set
from dataclasses import dataclass

from akira.language import words
from akira.language.terms import terms
from akira.privacy.masking import literal_clues, telling_terms
from akira.state.journal import Entry, Scope
from akira.storage import directory, removal
from akira.storage.sql import Tx

OPENING = 3
"""A text that has this many of a message's first terms in a row is taken to cite it."""

EVERYTHING = "*"
"""The whole room went."""
VALUE = "!{}"
"""The term is the value of a fact that went, or a name."""
OPENS = "^{}"
"""A message that went began with these terms,"""
UNDER_OPENING = "^{}:{}"
"""and held this term."""
IN_MESSAGE = "&{}:{}"
"""The message with this key held this term."""
MESSAGE_ID = "#{}"
AUTHOR_ID = "+{}"
AUTHOR_NAME = "={}"
PERSON = "%{}"
"""The key of the person whose text went,"""
CALLED = "~{}"
"""and a word of their name that no other member has."""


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

    @property
    def sources(self) -> list[Entry]:
        return [*self.deleted, *self.edited]

    def said(self) -> Iterator[tuple[Entry, set[str]]]:
        """Each message with the terms that go with it. Of whole exchanges, the bot's half is the bot's own wording."""
        sources = self.sources
        for entry in sources:
            if entry.role == "user" or len(sources) == 1:
                yield entry, telling_terms([entry.text]) - self.spared


def lasting_clues(tx: Tx, scope: Scope, loss: Loss) -> set[str]:
    """Empty where nothing goes that another text could repeat."""
    clues = {*loss.values, *map(VALUE.format, loss.values), *literal_clues(loss.user_ids)}
    for entry, lost in loss.said():
        opening = " ".join(terms(entry.text)[:OPENING])
        if lost:
            clues |= {OPENS.format(opening), *lost, *(UNDER_OPENING.format(opening, term) for term in lost)}
    ids = removal.ids_of(tx, scope.room, [entry.key for entry in loss.deleted])
    clues.update(map(MESSAGE_ID.format, filter(None, [*ids, loss.absent_id])))
    clues.update(map(AUTHOR_ID.format, loss.user_ids), map(AUTHOR_NAME.format, loss.names))
    return clues and {*clues, PERSON.format(scope.person), *map(CALLED.format, _own_name(tx, scope))}


def passing_clues(loss: Loss) -> set[str]:
    """Those that are not kept, because the messages that answer or quote a source are all found at once."""
    return {IN_MESSAGE.format(entry.key, term) for entry, lost in loss.said() for term in lost}


def _own_name(tx: Tx, scope: Scope) -> set[str]:
    own, others = set[str](), set[str]()
    for member in directory.members(tx, scope.room):
        (own if member.person == scope.person else others).update(words(member.name or member.user_id))
    return own - others
