"""The reading that stores nothing: it checks every message, and learns what must be known beforehand."""

from dataclasses import dataclass, field
from datetime import datetime

from akira.importers import limits
from akira.importers.records import Reader, Sender
from akira.state.errors import InputError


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
        if found.messages > limits.MAX_MESSAGES:
            raise InputError(f"the chat has more than the limit of {limits.MAX_MESSAGES:,} messages")
        if len(found.senders) > limits.MAX_SENDERS:
            raise InputError(f"the chat has more than the limit of {limits.MAX_SENDERS:,} senders")
    return found
