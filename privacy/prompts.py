"""What a stored reply's writer had before them, as far as its trace tells."""

from dataclasses import replace
from functools import cached_property

from akira.language import fold
from akira.language.terms import terms
from akira.memory.tracing import named_in, operators_text
from akira.privacy.clues import MESSAGE_KEY, Clues
from akira.privacy.masking import BLANK
from akira.state.journal import Draft, Entry, Scope
from akira.storage import journal, knowledge, traces
from akira.storage.sql import Tx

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
