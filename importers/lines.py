"""A file's messages, redacted and given to their senders, in batches for the journal."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from secrets import token_hex
from typing import Any

from akira.importers.cast import BOT
from akira.importers.records import Reader, Record, Sender
from akira.importers.survey import minute_of
from akira.language.redaction import Redactor
from akira.memory.services import NOBODY
from akira.state.errors import InputError
from akira.state.inputs import storable
from akira.state.journal import Draft
from akira.storage.imports import Stored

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
