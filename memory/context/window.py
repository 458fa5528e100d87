"""Short-term memory: the latest messages of a room's thread."""

from collections.abc import Sequence
from operator import itemgetter

from akira.state.graph import Cursor
from akira.state.journal import Entry, Line, Scope, to_line
from akira.storage import journal
from akira.storage.sql import Tx

MOST_KEPT_FOR_CACHE = 2000
"""Characters of messages that stay in a prompt only so that its start does not move."""


def is_stale(cursor: Cursor | None, now: Cursor) -> bool:
    """Whether something other than new messages has happened since `cursor`."""
    return cursor is None or {**cursor, "position": now["position"]} != now or cursor["position"] > now["position"]


def catch_up(
    tx: Tx, scope: Scope, thread: int, size: int, window: Sequence[Line] = (), cursor: Cursor | None = None
) -> tuple[list[Line], Cursor]:
    """The window brought up to date with the journal, in order of sending, and its new cursor."""
    position, revision = journal.head(tx, scope.room)
    now = Cursor(room=scope.room, member=scope.member, thread=thread, size=size, revision=revision, position=position)
    if cursor is None or is_stale(cursor, now) or position - cursor["position"] > size:
        window, new = (), journal.latest_in_thread(tx, scope, thread, size)
    else:
        new = [entry for entry in journal.after(tx, scope, cursor["position"], size) if entry.thread == thread]
    lines = sorted([*window, *map(to_line, new)], key=itemgetter("sent_at", "position"))[-size:]
    start = max((entry.position for entry in new if entry.starts_afresh and entry.person == scope.person), default=0)
    return [line for line in lines if line["position"] >= start], now


def split(window: Sequence[Line], entry: Entry, verbatim_size: int) -> tuple[list[Line], list[Line]]:
    """The older lines, and those that go before `entry` verbatim. The message to answer comes last, however old.

    The verbatim lines move in steps, so that several turns in a row share a provider's cache. Where
    messages are long, a long step would cost recall too much of the budget, and a short one is taken.
    """
    others = [line for line in window if line["key"] != entry.key]
    latest = max(len(others) - (verbatim_size - 1), 0)
    cut = _step_back(others, latest, verbatim_size * 3 // 4 + 1)
    if sum(len(line["text"]) for line in others[cut:latest]) > MOST_KEPT_FOR_CACHE:
        cut = _step_back(others, latest, verbatim_size // 4 + 1)
    return others[:cut], others[cut:]


def _step_back(lines: Sequence[Line], cut: int, step: int) -> int:
    """Back to the first of the lines whose positions round to the same multiple of `step`."""
    earliest, nearest = max(cut - step + 1, 0), [(line["position"] + step // 2) // step for line in lines]
    while earliest < cut < len(lines) and nearest[cut - 1] == nearest[cut]:
        cut -= 1
    return cut
