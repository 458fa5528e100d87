"""A file's messages: checked in a reading that stores nothing, given to their senders, redacted and batched."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from hashlib import blake2b
from secrets import token_hex
from typing import Any
from unicodedata import normalize

from rapidfuzz import fuzz

from akira.importers import records
from akira.importers.records import Reader, Record, Sender, listed
from akira.language import fold, words
from akira.language.redaction import Redactor
from akira.memory.services import NOBODY
from akira.state.errors import InputError
from akira.state.inputs import MAX_ID, storable
from akira.state.journal import Draft
from akira.state.reports import ImportOptions
from akira.storage.imports import Stored

BOT = ""
"""Stands for the bot among user ids, which are never empty."""
LIKELY_TYPO = 80
"""How alike, out of 100, an option's name must be to a sender's to count as a misspelling of it."""

_PHONE = re.compile(r"\+[\d\s().\-\u2010-\u2015]{7,30}")


def cast(senders: Collection[Sender], options: ImportOptions, redact: Callable[[str], str]) -> dict[Sender, str]:
    """Each sender's user id, or BOT."""
    given = {_key(name): user for name, user in options.names.items()} | {_key(name): BOT for name in options.bot}
    placed = {sender: user for sender in senders if (user := _given(sender, given)) is not None}
    others = [sender for sender in senders if sender not in placed]
    _check_spelling(senders, others, [*options.names, *options.bot])
    if options.user is not None:
        return _two_sides(placed, others, options.user)
    return placed | {sender: _own_id(sender) or _name_id(options.group, redact(sender.label)) for sender in others}


def _key(name: str) -> str:
    """What an option must match: nobody types a name's tilde, or a number's spaces."""
    return _number(name) or " ".join(normalize("NFC", name).casefold().removeprefix("~").split())


def _number(name: str) -> str | None:
    """A phone number as WhatsApp bridges send it: its digits."""
    return "".join(str(int(char)) for char in name if char.isdecimal()) if _PHONE.fullmatch(name) else None


def _keys(sender: Sender) -> list[str]:
    return [_key(name) for name in (sender.id, sender.name) if name]


def _given(sender: Sender, given: dict[str, str]) -> str | None:
    return BOT if sender.role == "assistant" else next((given[key] for key in _keys(sender) if key in given), None)


def _own_id(sender: Sender) -> str | None:
    return sender.id or _number(sender.name or "")


def _name_id(group: str | None, name: str) -> str:
    """A display name proves nothing: the Ana of one group is not the Ana of another until `link_user` says so."""
    whole: str = storable(f"name:{group}:{normalize('NFC', name)}")
    return whole if len(whole) <= MAX_ID else f"name:{blake2b(whole.encode(), digest_size=16).hexdigest()}"


def _check_spelling(senders: Collection[Sender], unplaced: Collection[Sender], names: Collection[str]) -> None:
    """A name may be absent, since not everyone speaks in every export. A near miss would misfile someone for good."""
    present = {key for sender in senders for key in _keys(sender)}
    for name in names:
        if _key(name) in present or _number(name):
            continue
        for sender in unplaced:
            if fuzz.token_set_ratio(fold(name), " ".join(words(sender.label))) >= LIKELY_TYPO:
                raise InputError(
                    f"no sender is called {name!r}: write {sender.label!r} as the file does, or leave it out"
                )


def _two_sides(placed: dict[Sender, str], others: list[Sender], user: str) -> dict[Sender, str]:
    """A private chat has two sides, the user's and the bot's. Knowing either one settles the other."""
    if strangers := [sender.label for sender, side in placed.items() if side not in (user, BOT)]:
        raise InputError(f"names: {listed(strangers)} must map to the user of this private chat, or be the bot")
    sides = placed | {sender: user for sender in others if _is_called(sender, user)}
    unknown = [sender for sender in others if sender not in sides]
    people = {_own_id(sender) or sender.name for sender in unknown}
    if len(people) == 1 and user not in sides.values():
        return sides | dict.fromkeys(unknown, user)
    if len(people) == 1 and BOT not in sides.values() and all(sender.role is None for sender in unknown):
        return sides | dict.fromkeys(unknown, BOT)
    if unknown:
        raise InputError(
            f"cannot tell whether {listed(sender.label for sender in unknown)} are the user or the bot: name the bot "
            f"(--bot NAME) or the user (--name NAME={user}). Import a chat between people as a group (--group ID)"
        )
    return sides


def _is_called(sender: Sender, user: str) -> bool:
    return _key(user) in _keys(sender) or (sender.name is not None and words(sender.name) == words(user) != [])


def minute_of(moment: datetime) -> int:
    return int(moment.timestamp() // 60)


@dataclass
class Survey:
    messages: int = 0
    skipped: int = 0
    senders: dict[Sender, None] = field(default_factory=dict)
    """In order of appearance."""
    revisited: set[int] = field(default_factory=set)
    """The minutes that the file comes back to after a later one."""


def survey(read: Reader) -> Survey:
    found, newest = Survey(), 0
    for record in read():
        if record is None:
            found.skipped += 1
            continue
        found.messages += 1
        found.senders[record.sender] = None
        if (minute := minute_of(record.sent_at)) < newest:
            found.revisited.add(minute)
        newest = max(newest, minute)
        if found.messages > records.MAX_MESSAGES:
            raise InputError(f"the chat has more than the limit of {records.MAX_MESSAGES:,} messages")
        if len(found.senders) > records.MAX_SENDERS:
            raise InputError(f"the chat has more than the limit of {records.MAX_SENDERS:,} senders")
    return found


MINTED = "im-"
"""How the ids begin that an import makes up, for lines that have none."""
BATCH = 300
BATCH_CHARACTERS = 200_000
"""Either ends a batch, which is one write transaction: a live bot waits no longer than that takes."""


@dataclass(slots=True)
class Line:
    """A message of the file, and what the import finds out about it."""

    draft: Draft
    """With a made-up id, and as yet without a person."""
    id: str | None
    sender: str
    """A user id, or BOT."""
    user: str
    """Whose exchange it is: its sender's, or the one whom the bot follows."""
    minute: int
    edited: bool
    answers: str | None
    is_duplicate: bool = False
    stored: Stored | None = None
    """The message that it is a duplicate of, unless that has been removed or already edited to this."""
    occurrence: int = 0
    is_repeat: bool = False
    """Another line with its minute and text was paired with a tombstone."""

    @property
    def quotes(self) -> str | None:
        return self.draft.quote.get("message_id") if self.draft.quote else None


def batches(read: Reader, cast: Mapping[Sender, str], first_user: str, redact: Redactor) -> Iterator[list[Line]]:
    """A batch ends between two minutes where it can, so that lines which may be confused are seen together."""
    batch: list[Line] = []
    size = 0
    for line in _lines(read, cast, first_user, redact):
        fullness = max(len(batch) / BATCH, size / BATCH_CHARACTERS)
        if fullness >= 2 or (fullness >= 1 and line.minute != batch[-1].minute):
            yield batch
            batch, size = [], 0
        batch.append(line)
        size += len(line.draft.text)
    if batch:
        yield batch


def _lines(read: Reader, cast: Mapping[Sender, str], user: str, redact: Redactor) -> Iterator[Line]:
    run = f"{MINTED}{token_hex(5)}-"
    name_of = lru_cache(maxsize=4096)(lambda name: name and redact(storable(name)))
    user_with_id = {sender.id: user for sender, user in cast.items() if sender.id and user != BOT}
    for number, record in enumerate(filter(None, read()), 1):
        if (sender := cast.get(record.sender)) is None:
            raise InputError("the file changed while it was being read: import it again")
        user = sender or user_with_id.get(record.addressee or "", user)
        draft = Draft(
            id=f"{run}{number}",
            person=NOBODY,
            role="assistant" if sender == BOT else "user",
            author=sender or None,
            name=name_of(record.sender.shown),
            text=redact(storable(record.text)),
            sent_at=record.sent_at,
            kind=record.kind,
            origin=record.origin,
            forwarded=record.forwarded,
            metadata=record.metadata and redact.fields(storable(record.metadata)),
            quote=_quote(record, redact),
        )
        yield Line(draft, record.id, sender, user, minute_of(record.sent_at), record.edited, record.answers)


def _quote(record: Record, redact: Redactor) -> dict[str, Any] | None:
    if record.quote is None:
        return None
    return {key: redact(value) if key in ("text", "author_name") else value for key, value in record.quote.items()}
