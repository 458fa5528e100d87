"""CONTRACT."""

from collections.abc import Collection, Mapping, Sequence

from akira.memory.core import Core
from akira.state.journal import Entry, Scope
from akira.state.results import MemoryKind, Recalled
from akira.storage.sql import Tx

from typing import NamedTuple


class Answer(NamedTuple):
    text: str
    """What the user is told."""
    stored: str
    """What the journal keeps of it: no forgotten value."""


def is_command(core: Core, tx: Tx, scope: Scope, text: str) -> bool:
    """Called on every turn before the message is journalled (then with origin="command"), if profile.commands is on and
    the message is not forwarded. Read-only; must cost microseconds for an ordinary message."""
    return False


def answer(core: Core, scope: Scope, entry: Entry) -> Answer:
    """Carry the command out. Opens its own transactions. The turn's lock is held, so take no conversation lock. If the
    room's revision rose, the door deletes this thread's checkpoints and calls db.scrub() after the run."""
    raise NotImplementedError
