"""Taking what a person removed out of the texts that repeat it: the bot's replies, quotes, commands and metadata.

What people wrote themselves is never changed here.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Set
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Self, TypeVar

from akira.language import words
from akira.language.terms import terms
from akira.privacy import clues as clue
from akira.privacy.clues import PastPrompt
from akira.privacy.masking import EVER, SHORTEST_ROOT, Finder, Span, Speakers
from akira.privacy.pieces import Code, Piece, codes, is_common, is_rare, opening, pairs, pieces
from akira.state.journal import Draft, Entry, Scope
from akira.storage.sql import Tx
from akira.storage.tombstones import Hashed, Removal

D = TypeVar("D", bound=Draft)

PHRASE = 3
"""Two common words in a row come from a message only if their sentence shares this many terms with it."""


class Echoes:
    def __init__(self, tx: Tx, scope: Scope, clues: clue.Clues, going: Collection[Entry] = ()) -> None:
        """`going` are the removed messages that are still in the journal."""
        self._tx, self._scope, self._clues = tx, scope, clues
        self._position_of = {entry.key: entry.position for entry in going}
        self.finder = Finder(clues)
        self.speakers = Speakers(tx, scope, self.finder.spelt, set(self._position_of.values()))

    @classmethod
    def of_earlier(cls, tx: Tx, scope: Scope, removals: Collection[Removal]) -> Self:
        return cls(tx, scope, Hashed(tx, scope.room, removals))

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

    def without_in(self, text: str, person: int, sources: Collection[int]) -> str:
        """The same for a copy, such as a reminder, that was made for this person from the messages with these keys."""
        source = next((key for key in sources if key in self._position_of), None)
        copy = Draft(
            id="", person=person, role="assistant", author=None, text=text, sent_at=datetime.now(UTC), origin="memory"
        )
        return self.without(replace(copy, quoted=source)).text

    def _quotes_what_went(self, quote: dict[str, Any]) -> bool:
        if "message_id" in quote and clue.MESSAGE_ID.format(quote["message_id"]) in self._clues:
            return True
        if "author_id" in quote:
            return clue.AUTHOR_ID.format(quote["author_id"]) in self._clues
        return "author_name" in quote and clue.AUTHOR_NAME.format(quote["author_name"]) in self._clues

    def _is_lost_topic(self, topic: str, person: int) -> bool:
        is_theirs = clue.PERSON.format(person) in self._clues
        return any(
            (is_theirs or clue.VALUE.format(term) in self._clues or not self.speakers.had_said([term]))
            and not self.speakers.had_said([term], person=person)
            for term in self.finder.found_in(topic)
        )

    def _blanked(self, message: Draft, value: Any, spared: Set[str]) -> Any:
        prompt, linked = PastPrompt(self._tx, self._scope, message, self._clues), self._linked(message)

        def taken(text: str) -> Iterator[Span]:
            return _Comparison(self, self._clues, message, text, prompt, spared).taken(linked)

        return self.finder.without(value, taken)

    def _linked(self, message: Draft) -> list[int]:
        """The positions of the removed messages that this one is, answers or quotes."""
        keys = [message.answers, message.quoted, message.key if isinstance(message, Entry) else None]
        linked = [self._position_of[key] for key in keys if key in self._position_of]
        follows = isinstance(message, Entry) and message.role == "assistant" and message.answers is None
        return [*linked, message.position - 1] if isinstance(message, Entry) and follows else linked


class _Comparison:
    """One text of a message, held against the clues."""

    def __init__(
        self, echoes: Echoes, clues: clue.Clues, message: Draft, text: str, prompt: PastPrompt, spared: Set[str]
    ) -> None:
        self._finder, self._speakers, self._clues = echoes.finder, echoes.speakers, clues
        self._message, self._text, self._prompt, self._spared = message, text, prompt, spared
        is_reply = message.role == "assistant" and text == message.text
        # Only a reply that was stored as it was written is known to be older than what stands after it.
        self._position = message.position if is_reply and isinstance(message, Entry) else EVER
        self._may_be_older = message.origin == "import"
        self._is_copy = not is_reply or not message.is_evidence

    def taken(self, linked: list[int]) -> Iterator[Span]:
        """The spans that came from what was removed."""
        taken_codes = [code for code in codes(self._text) if self._takes_code(code, is_linked=bool(linked))]
        yield from ((code.start, code.end) for code in taken_codes)
        if not (self._finder.found_in(self._text) or any(map(str.isdigit, self._text)) or taken_codes):
            return
        found = pieces(self._text)
        # The sources that the text is known to draw on, each with the sentences in which it does.
        cited = defaultdict[int, set[int]](set)
        for code in taken_codes:
            cited[self._clues[clue.CODE.format(code.form)]].add(-1)
        taken = []
        for piece in found:
            if (source := self._source_of(piece, linked)) is not None:
                cited[source].add(piece.sentence)
                taken.append(piece)
        taken += [piece for name, *both in pairs(found) if self._takes_pair(name, both, found, cited) for piece in both]
        taken += [piece for piece in found if self._stands_beside_a_name(piece, cited)]
        lost = (piece for piece in taken if self._terms(piece) and (piece.is_word or piece.is_number))
        yield from ((piece.start, piece.end) for piece in lost)

    def _source_of(self, piece: Piece, linked: list[int]) -> int | None:
        """The position of the message that one piece gives away by itself, if it does."""
        for term in self._terms(piece) if len(piece.term) > 1 else ():
            for source in linked:
                if clue.IN_MESSAGE.format(source, term) in self._clues and self._is_their_word(term, source):
                    return source
            source = self._clues[term]
            if self._is_later(source) and self._gives_away(piece, term, source):
                return source
        return None

    def _gives_away(self, piece: Piece, term: str, source: int) -> bool:
        is_value, was_name = clue.VALUE.format(term) in self._clues, clue.NAME.format(term) in self._clues
        if not piece.is_word:
            return is_value and self._is_copy and self._is_about_them
        is_usual = is_common(piece.text)
        if not self._is_same_word(piece, term, source, is_usual=is_usual):
            return False
        is_name = piece.is_name or (was_name and piece.text[0].isupper())
        is_whole = not was_name and clue.PART.format(term) not in self._clues
        if is_value and (is_name or not is_usual or (is_whole and self._is_about_them)):
            return self._is_their_word(term, source)
        # A writer who uses capitals means no name by "poppy seeds".
        is_plain = piece.text.islower() and self._text[piece.start - 1] == " " and self._text[0].isupper()
        if was_name and is_plain and term == piece.term:
            return False
        return (is_name or self._is_telling(piece, term, source)) and self._is_only_from(source, [term], piece.text)

    def _is_same_word(self, piece: Piece, term: str, source: int, *, is_usual: bool) -> bool:
        """A usual word may hold another by chance, and a short stem may stand for several."""
        if term != piece.term:
            return not is_usual
        is_doubtful = len(term) < SHORTEST_ROOT and clue.IN_MESSAGE.format(source, term) in self._clues
        return not is_doubtful or clue.OPENING.format(opening(piece.text)) in self._clues

    def _is_telling(self, piece: Piece, term: str, source: int) -> bool:
        """The more usual a word is, the more must show that it came from that message."""
        if clue.BY_THE_BOT.format(source) in self._clues:
            return False
        if is_common(piece.text):
            return self._is_copy and clue.SIZE.format(source, 1) in self._clues
        return self._is_copy or is_rare(piece.text) or bool(self._prompt.showed(term, source))

    def _takes_code(self, code: Code, *, is_linked: bool) -> bool:
        name = clue.CODE.format(code.form)
        if name not in self._clues or name in self._spared or not self._is_later(source := self._clues[name]):
            return False
        written = self._text[code.start : code.end]
        spellings = [terms(written), [code.form]]
        return is_linked or all(self._is_only_from(source, each, written) for each in spellings if each)

    def _takes_pair(self, name: str, both: list[Piece], found: list[Piece], cited: Mapping[int, Set[int]]) -> bool:
        name = clue.PAIR.format(name)
        if name not in self._clues or not self._is_later(source := self._clues[name]):
            return False
        beside = (piece for piece in found if piece.sentence == both[0].sentence)
        shared = {piece.term for piece in beside if clue.IN_MESSAGE.format(source, piece.term) in self._clues}
        is_amount = any(piece.is_number for piece in both) and all(piece.is_word or piece.is_number for piece in both)
        is_enough = (
            source in cited
            or self._is_copy
            or len(shared) >= PHRASE
            or clue.SIZE.format(source, 2) in self._clues
            or any(clue.VALUE.format(piece.term) in self._clues for piece in both)
            or (is_amount and bool(self._prompt.showed(both[0].term, source)))
        )
        held = [piece.term for piece in both if piece.is_word or piece.is_number]
        return is_enough and self._is_only_from(source, held, name)

    def _stands_beside_a_name(self, piece: Piece, cited: Mapping[int, Set[int]]) -> bool:
        """A small number is taken from a message if its sentence takes something else from there too."""
        sources = (source for source, sentences in cited.items() if piece.sentence in sentences and piece.is_number)
        return any(
            clue.IN_MESSAGE.format(source, piece.term) in self._clues
            and self._is_only_from(source, [piece.term], piece.text)
            for source in sources
        )

    def _terms(self, piece: Piece) -> list[str]:
        """The removed terms that it holds."""
        held = self._finder.in_word(piece.text) if piece.is_word else {piece.term}
        return sorted(term for term in held if term in self._clues and term not in self._spared)

    def _is_later(self, source: int) -> bool:
        return self._may_be_older or self._position >= source

    def _is_only_from(self, source: int, held: list[str], written: str) -> bool:
        """Whether the writer can have had these terms from that message, and from nowhere else."""
        if self._speakers.had_said(held, by=self._position, or_the_bot_by=source):
            return False
        if all(self._prompt.is_the_operators(term, written) for term in held):
            return False
        return any(self._prompt.showed(term, source) is not False for term in held)

    def _is_their_word(self, term: str, source: int) -> bool:
        """A text that names the person is about them, whoever else lives in the same town."""
        if self._is_about_them:
            return True
        has_said = self._speakers.had_said([term], person=self._message.person, or_the_bot_by=source)
        return not has_said and not self._prompt.is_the_operators(term, term)

    @cached_property
    def _is_about_them(self) -> bool:
        asked = (clue.PERSON.format(self._message.person), *map(clue.CALLED.format, words(self._text)))
        return any(each in self._clues for each in asked)


def late_changes(
    tx: Tx, scope: Scope, waiting: Mapping[int, Removal], entries: list[Entry]
) -> list[tuple[Entry, Entry]]:
    """Each message is held against the removals that have yet to see it, and never against one made before it."""
    by_removals: defaultdict[tuple[int, ...], list[Entry]] = defaultdict(list)
    for entry in entries:
        keys = tuple(key for key, each in waiting.items() if each.first <= entry.position <= each.unread)
        by_removals[keys].append(entry)
    by_removals.pop((), None)
    changes = []
    for keys, group in by_removals.items():
        echoes = Echoes.of_earlier(tx, scope, [waiting[key] for key in keys])
        changes += [(old, new) for old in group if (new := echoes.without(old)) is not old]
    return changes
