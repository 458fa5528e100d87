"""Puts a file's batches into one room."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from akira import privacy
from akira.importers.cast import BOT
from akira.importers.duplicates import Duplicates
from akira.importers.lines import Line
from akira.importers.records import Sender
from akira.importers.survey import Survey
from akira.memory import intake
from akira.memory.services import NOBODY, Services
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
        # Entering a known room would bring back the id of an erased user, though none of their lines returns.
        with self._services.reading(self._room) as (_, scope):
            is_new_room = scope.room == NOBODY
        # On PostgreSQL, making a user while the room is locked could deadlock with that user's first live message.
        alone = any(line.user not in self._entered for line in lines)
        with self._services.writing(self._room, create=is_new_room, alone=alone) as (tx, scope):
            new = self._new(tx, scope, lines)
            matched = [(line, line.stored) for line in lines if line.stored]
            imports.add_ids(tx, scope.room, {line.id: stored.key for line, stored in matched if line.id})
            if new:
                self._append(tx, scope, new)
                journal.revise(tx, scope.room, only_added=True)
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
        self._duplicates.mark(tx, scope.room, distinct)
        return [line for line in distinct if not line.is_duplicate]

    def _sender_of(self, stored: Stored) -> str | None:
        if stored.role == "assistant" and self._has_bot:
            return BOT
        by_person = self._users.get(stored.person) if stored.role == "user" else None
        return by_person or self._named.get(stored.name or "")

    def _append(self, tx: Tx, scope: Scope, lines: Sequence[Line]) -> None:
        users = dict.fromkeys(line.user for line in lines)
        people = {user: directory.enter(tx, self._conversation(user))[1] for user in users}
        self._entered.update(users)
        scope = replace(scope, person=people[lines[0].user])
        referred = {id_ for line in lines for id_ in (line.quotes, line.answers) if id_}
        earlier = imports.with_ids(tx, scope.room, referred)
        keys = {id_: stored.key for id_, stored in earlier.items()}
        owners = {id_: stored.person for id_, stored in earlier.items() if stored.role == "user"}
        owners |= {line.id: people[line.user] for line in lines if line.id and line.sender != BOT}
        journalled = keys.keys() | {line.id for line in lines}

        def needs_no_text(id_: str) -> bool:
            return id_ in journalled or bool(tombstones.among(tx, scope.room, [tombstones.of_id(tx, id_)]))

        drafts = [_draft(line, people[line.user], owners, keys, needs_no_text) for line in lines]
        entries, _ = intake.take(self._services, tx, scope, drafts, [line.occurrence for line in lines])
        imports.tie(tx, scope.room, _ties(lines, entries, keys))


def _is_new_version(tx: Tx, room: int, line: Line, stored: Stored) -> bool:
    """A text that the message has had before stays out: it was since edited, or partly forgotten."""
    print_ = journal.fingerprint(tx, replace(line.draft, sent_at=stored.sent_at))
    if print_ == stored.fingerprint or not line.draft.text.strip():
        return False
    return not tombstones.among(tx, room, [tombstones.of_line(tx, print_, 1)])


def _draft(
    line: Line, person: int, owners: Mapping[str, int], keys: Mapping[str, int], needs_no_text: Callable[[str], bool]
) -> Draft:
    """The bot's line belongs to the person whom it replies to. A quote's text is kept only if nothing else has it."""
    quote = line.draft.quote
    if quote and "text" in quote and line.quotes and needs_no_text(line.quotes):
        quote = {key: value for key, value in quote.items() if key != "text"}
    return replace(
        line.draft,
        id=line.id or line.draft.id,
        person=owners.get(line.answers or line.quotes or "", person) if line.sender == BOT else person,
        quote=quote,
        quoted=keys.get(line.quotes or ""),
        answers=keys.get(line.answers or ""),
    )


def _ties(lines: Sequence[Line], entries: Sequence[Entry], earlier: Mapping[str, int]) -> list[Tie]:
    """Made afterwards, because a message has no key until it is stored, and its reply may be in the same batch."""
    keys, ties = dict(earlier), []
    for line, entry in zip(lines, entries, strict=True):
        quoted, answers = keys.get(line.quotes or ""), keys.get(line.answers or "")
        if quoted or answers:
            ties.append(Tie(entry.key, quoted, answers, parent=quoted or answers))
        keys[entry.id] = entry.key
    return ties
