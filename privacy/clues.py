"""What a removal takes away, and the clues by which a text that repeats it is recognised.

A clue is a short string: a term, or one of the forms below. Each comes with the position of the first message that had
it, since no earlier reply can have taken it from there. While a removal runs they are plain. Afterwards they are kept
for a day as keyed hashes, for replies that were still being written and for the search of a long room.
"""

from collections.abc import Collection, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from akira.language import fold, words
from akira.language.terms import terms
from akira.memory.tracing import named_in, operators_text
from akira.privacy.masking import BLANK, literal_clues, telling_terms, value_terms
from akira.privacy.pieces import codes, opening, pairs, pieces
from akira.state.journal import Draft, Entry, Scope
from akira.state.memories import StoredFact
from akira.storage import directory, journal, knowledge, removal, traces
from akira.storage.sql import Tx

FEW_WORDS = 2
"""A message of no more telling words than this is repeated whole by a text that has them."""

EVERYTHING = "*"
"""The whole room went."""
VALUE = "!{}"
"""The term is the value of a fact that went, or a word that was to be forgotten."""
PART = ",{}"
"""The term is only one of its value's words, as "flores" in an address."""
NAME = "^{}"
"""A message that went wrote the term as a name."""
OPENING = "({}"
"""One of its words began so."""
CODE = "${}"
PAIR = "/{}"
MESSAGE_KEY = "|{}"
IN_MESSAGE = "&{}:{}"
"""The message at this position held this term."""
SIZE = "<{}:{}"
"""The message at this position had only so many terms."""
BY_THE_BOT = "?{}"
"""The message at this position was a reply, so its single words are only the bot's way of speaking."""
MESSAGE_ID = "#{}"
AUTHOR_ID = "+{}"
AUTHOR_NAME = "={}"
PERSON = "%{}"
"""The key of the person whose text went,"""
CALLED = "~{}"
"""and a word of their name that no other member has."""


class Clues(Protocol):
    def __contains__(self, clue: object, /) -> bool: ...

    def __getitem__(self, clue: str, /) -> int: ...


@dataclass(frozen=True, kw_only=True)
class Loss:
    """What is going, of the scope's person's."""

    deleted: Sequence[Entry] = ()
    edited: Sequence[Entry] = ()
    """As they were before."""
    absent_id: str | None = None
    """The id of a message that was deleted before it arrived."""
    values: Set[str] = frozenset()
    """Terms that are blanked even where someone else has used the same word."""
    facts: Sequence[StoredFact] = ()
    """Those that go. They may be older than any of these messages."""
    spared: Set[str] = frozenset()
    """Terms that are still true: those of an edit's new text, or of facts that stay."""
    user_ids: Collection[str] = ()
    """Set where the person is being erased: then nothing may name them."""
    names: Collection[str] = ()

    @property
    def sources(self) -> list[Entry]:
        return [*self.deleted, *self.edited]

    @property
    def said(self) -> list[Entry]:
        """The latest first. Of whole exchanges, the bot's half is the bot's own wording."""
        sources = sorted(self.sources, key=lambda entry: -entry.position)
        return [entry for entry in sources if entry.role == "user" or len(sources) == 1]


def clues_of(tx: Tx, scope: Scope, loss: Loss) -> dict[str, int]:
    """Empty where nothing goes that another text could repeat."""
    clues = {clue: entry.position for entry in loss.said for clue in _in_message(entry, loss.spared)}
    for term, since in _values_since(tx, scope, loss, clues).items():
        clues[term] = clues[VALUE.format(term)] = since
    for value in (fact.value or fact.text for fact in loss.facts):
        if dates := [clues[term] for term in value_terms([value]) & loss.values]:
            clues = dict.fromkeys(_in_value(value, loss.spared), min(dates)) | clues
    ids = removal.ids_of(tx, scope.room, [entry.key for entry in loss.deleted])
    timeless = [*map(MESSAGE_ID.format, filter(None, [*ids, loss.absent_id])), *literal_clues(loss.user_ids)]
    timeless += [*map(AUTHOR_ID.format, loss.user_ids), *map(AUTHOR_NAME.format, loss.names)]
    if clues or timeless:
        timeless += [MESSAGE_KEY.format(entry.key) for entry in loss.sources]
        timeless += [PERSON.format(scope.person), *map(CALLED.format, _own_name(tx, scope))]
    return clues | dict.fromkeys(timeless, 0)


def first_affected(tx: Tx, scope: Scope, loss: Loss, clues: dict[str, int]) -> int:
    """No message before this position can repeat the loss."""
    if loss.user_ids or not loss.sources:
        return 1
    values = (clues[VALUE.format(term)] for term in loss.values)
    return max(min([removal.first_after(tx, scope.room, loss.sources), *values]), 1)


def _in_message(entry: Entry, spared: Set[str]) -> Iterator[str]:
    found = pieces(entry.text)
    lost = ({piece.term for piece in found} | telling_terms([entry.text])) - spared
    yield from lost
    yield from (OPENING.format(opening(piece.text)) for piece in found if piece.term in lost)
    yield from (IN_MESSAGE.format(entry.position, term) for term in lost)
    yield from (NAME.format(piece.term) for piece in found if piece.is_name and piece.term in lost)
    yield from (PAIR.format(name) for name, *both in pairs(found) if any(each.term in lost for each in both))
    yield from (CODE.format(code.form) for code in codes(entry.text) if CODE.format(code.form) not in spared)
    if (size := len({piece.term for piece in found})) <= FEW_WORDS and lost:
        yield SIZE.format(entry.position, size)
    if entry.role == "assistant":
        yield BY_THE_BOT.format(entry.position)


def _in_value(value: str, spared: Set[str]) -> Iterator[str]:
    """A fact may have no message, or one that words it otherwise."""
    found = pieces(value)
    yield from (PAIR.format(name) for name, _, _ in pairs(found))
    yield from (PART.format(piece.term) for piece in found if len(found) > 1)
    yield from {CODE.format(code.form) for code in codes(value)} - spared


def terms_and_codes(text: str) -> set[str]:
    """All of a text that stays, for `Loss.spared`."""
    return {*terms(text), *(piece.term for piece in pieces(text)), *(CODE.format(c.form) for c in codes(text))}


def _values_since(tx: Tx, scope: Scope, loss: Loss, in_messages: dict[str, int]) -> dict[str, int]:
    """A value dates from the first message that has it, or from when its fact was learnt if that was earlier."""
    sent_at = {entry.position: entry.sent_at for entry in loss.sources}
    since = {term: in_messages[term] for term in loss.values if term in in_messages}
    for fact in sorted(loss.facts, key=lambda each: each.first_said_at):
        own = value_terms([fact.value or fact.text]) & loss.values
        older = [term for term in own if term not in in_messages or fact.first_said_at < sent_at[in_messages[term]]]
        position = removal.first_since(tx, scope.room, fact.first_said_at) if older else 0
        since |= {term: min(since.get(term, position), position) for term in older}
    return dict.fromkeys(loss.values, 0) | since


def _own_name(tx: Tx, scope: Scope) -> set[str]:
    own, others = set[str](), set[str]()
    for member in directory.members(tx, scope.room):
        (own if member.person == scope.person else others).update(words(member.name or member.user_id))
    return own - others


IN_VIEW = 15
"""A reply that has no trace is taken to have seen this many messages before it."""
WITHOUT_KEYS = frozenset({"earlier", "notes", "reply_context", "instructions"})
"""The parts of a prompt that may hold a message's words without the trace naming that message."""


class PastPrompt:
    """Nothing is read until it is asked for, since most replies share no word with what is removed."""

    def __init__(self, tx: Tx, scope: Scope, reply: Draft, clues: Clues) -> None:
        self._clues = clues
        self._tx, self._scope, self._reply = tx, replace(scope, person=reply.person), reply

    def showed(self, term: str, source: int) -> bool | None:
        """Whether it had the message at the position `source`, or one that passed its term on. None if unknown."""
        if "shown" not in self._trace:
            return True if not isinstance(self._reply, Entry) or self._reply.position - source <= IN_VIEW else None
        if any(MESSAGE_KEY.format(key) in self._clues for key in self._keys):
            return True
        later = [each for each in self._messages if each.position >= source]
        if any(term in terms(each.text) for each in later):
            return True
        has_gaps = len(self._messages) < len(self._keys) or any(BLANK in each.text for each in later)
        is_derived = any(item.kind != "knowledge" for item in named_in(self._trace))
        return None if has_gaps or is_derived or not WITHOUT_KEYS.isdisjoint(self._trace["sizes"]) else False

    def is_the_operators(self, term: str, word: str) -> bool:
        """Whether the persona or the hub's knowledge has it."""
        return term in self._operators_terms or bool(knowledge.known(self._tx, self._scope.hub, [fold(word)]))

    @cached_property
    def _trace(self) -> traces.Trace:
        is_stored = isinstance(self._reply, Entry) and self._reply.origin == "live"
        return traces.find(self._tx, self._scope, self._reply.answers) if is_stored and self._reply.answers else {}

    @cached_property
    def _keys(self) -> set[int]:
        looked_up = (lookup["keys"] for lookup in self._trace.get("lookups", ()))
        return {key for keys in (*self._trace["shown"].values(), *looked_up) for key in keys}

    @cached_property
    def _messages(self) -> list[Entry]:
        return journal.by_keys(self._tx, self._scope, self._keys)

    @cached_property
    def _operators_terms(self) -> set[str]:
        return set(terms(operators_text(self._tx, self._scope.hub, self._scope.profile.persona, self._trace)))
