"""Puts a file's batches into one room."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

from akira import privacy
from akira.importers.duplicates import Duplicates
from akira.importers.lines import BOT, Line, Survey
from akira.importers.records import Sender
from akira.memory.services import Services
from akira.privacy import gate, off_record
from akira.state.inputs import Conversation
from akira.state.journal import Draft, Entry, Scope
from akira.storage import directory, imports, journal, tombstones
from akira.storage.imports import Stored, Tie
from akira.storage.sql import Tx


class Writer:
    """`room` is any conversation in the room."""

    def __init__(self, services: Services, room: Conversation, found: Survey, cast: Mapping[Sender, str]) -> None:
        self._services, self._room = services, room
        self._named = {sender.shown: user for sender, user in cast.items() if sender.shown}
        self._has_bot = BOT in cast.values()
        with services.db.read() as tx:
            self._users = {directory.find_person(tx, room.hub, user): user for user in {*cast.values()} - {BOT}}
        self._duplicates = Duplicates(found.revisited, self._sender_of)
        self._entered: set[str] = set()
        self._rehearsed: set[int] = set()
        self._off_record: set[str] = set()  # the users whose last line was off the record
        self._covered: set[str] = set()  # and those whose next line is

    def rehearse(self, lines: Sequence[Line]) -> int:
        """How many of the lines `store` would store."""
        with self._services.db.read() as tx:
            new = self._new(tx, self._services.find(tx, self._room), lines)
        # Nothing is stored, so only this can tell that an id came in an earlier batch.
        new = [line for line in new if hash(line.id) not in self._rehearsed]
        self._rehearsed.update(hash(line.id) for line in new if line.id)
        return len(new)

    def store(self, lines: Sequence[Line]) -> int:
        """Store the lines that are new, in one transaction, and say how many they were."""
        # On PostgreSQL, making a user while the room is locked could deadlock with that user's first live message.
        alone = any(line.user not in self._entered for line in lines)
        with self._services.writing(self._room, alone=alone) as (tx, scope):
            new = self._new(tx, scope, lines)
            matched = [(line, line.stored) for line in lines if line.stored]
            imports.add_ids(tx, scope.room, {line.id: stored.key for line, stored in matched if line.id})
            if new:
                self._append(tx, scope, new)
            edits = [
                (directory.user_id(tx, scope.room, stored.person) or line.user, stored.id, line.draft.text)
                for line, stored in matched
                if line.edited and _is_new_version(tx, scope.room, line, stored)
            ]
        for user, message_id, text in edits:
            privacy.edit_message(self._services, self._conversation(user), message_id, text)
        return len(new)

    def _conversation(self, user: str) -> Conversation:
        return self._room.model_copy(update={"user": user})

    def _new(self, tx: Tx, scope: Scope, lines: Sequence[Line]) -> list[Line]:
        first_with_id = {line.id: line for line in reversed(lines)}
        distinct = [line for line in lines if not line.id or first_with_id[line.id] is line]
        for line in distinct:
            self._keep_off_record(line)
        self._duplicates.mark(tx, scope.room, distinct, self._services.now())
        new = [line for line in distinct if not line.is_duplicate]
        asked = [gate.Imported(line.draft, line.user, line.edited, line.is_repeat) for line in new]
        return list(compress(new, gate.may_import(tx, scope, asked))) if new else []

    def _keep_off_record(self, line: Line) -> None:
        """As in a live chat, the line and the bot's answers to it become placeholders."""
        if line.sender != BOT:
            is_off = line.user in self._covered or off_record.is_asked(line.draft)
            (self._off_record.add if is_off else self._off_record.discard)(line.user)
            (self._covered.add if off_record.covers_next(line.draft) else self._covered.discard)(line.user)
        if line.user in self._off_record:
            line.draft, line.edited = off_record.placeholder(line.draft), False

    def _sender_of(self, stored: Stored) -> str | None:
        if stored.role == "assistant" and self._has_bot:
            return BOT
        by_person = self._users.get(stored.person) if stored.role == "user" else None
        return by_person or self._named.get(stored.name or "")

    def _append(self, tx: Tx, scope: Scope, lines: Sequence[Line]) -> None:
        users = dict.fromkeys(line.user for line in lines)
        people = {user: self._services.enter(tx, self._conversation(user)).person for user in users}
        self._entered.update(users)
        scope = replace(scope, person=people[lines[0].user])
        referred = {id_ for line in lines for id_ in (line.quotes, line.answers) if id_}
        earlier = imports.with_ids(tx, scope.room, referred)
        keys = {id_: stored.key for id_, stored in earlier.items()}
        owners = {id_: stored.person for id_, stored in earlier.items() if stored.role == "user"}
        owners |= {line.id: people[line.user] for line in lines if line.id and line.sender != BOT}
        journalled = keys.keys() | {line.id for line in lines}
        drafts = [_draft(line, people[line.user], owners, keys, journalled) for line in lines]
        occurrences = [line.occurrence for line in lines]
        gate.admit_lines(
            self._services, tx, scope, self._room, drafts, occurrences, partial(_tied, tx, scope.room, lines, keys)
        )


def _is_new_version(tx: Tx, room: int, line: Line, stored: Stored) -> bool:
    """A text that the message has had before stays out: it was since edited, or partly forgotten."""
    print_ = journal.fingerprint(tx, replace(line.draft, sent_at=stored.sent_at))
    if print_ == stored.fingerprint or not line.draft.text.strip():
        return False
    return not tombstones.among(tx, room, [tombstones.of_line(tx, print_, 1)])


def _draft(
    line: Line, person: int, owners: Mapping[str, int], keys: Mapping[str, int], journalled: Container[str | None]
) -> Draft:
    """The bot's line belongs to the person whom it replies to. A quote's text is kept only if nothing else has it."""
    quote = line.draft.quote
    if quote and "text" in quote and line.quotes and line.quotes in journalled:
        quote = {key: value for key, value in quote.items() if key != "text"}
    return replace(
        line.draft,
        id=line.id or line.draft.id,
        person=owners.get(line.answers or line.quotes or "", person) if line.sender == BOT else person,
        quote=quote,
        quoted=keys.get(line.quotes or ""),
        answers=keys.get(line.answers or ""),
    )


def _tied(tx: Tx, room: int, lines: Sequence[Line], earlier: Mapping[str, int], entries: list[Entry]) -> list[Entry]:
    """A message has no key until it is stored, and its reply may be in the same batch."""
    keys, ties, tied = dict(earlier), [], []
    for line, entry in zip(lines, entries, strict=True):
        quoted, answers = keys.get(line.quotes or ""), keys.get(line.answers or "")
        if quoted or answers:
            ties.append(Tie(entry.key, quoted, answers, parent=quoted or answers))
        tied.append(replace(entry, quoted=quoted, answers=answers, parent=quoted or answers))
        keys[entry.id] = entry.key
    imports.tie(tx, room, ties)
    return tied
