"""Finds which lines of a file the room has already, or once had.

An id settles it. Otherwise a line is known by its fingerprint, its minute and text, and lines that share one are paired
off with the room's messages and tombstones that have it. Each of those pairs only once, so a second "ok" stays.
"""

from collections import Counter, deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import islice

from rapidfuzz import fuzz

from akira.importers.lines import MINTED, Line, minute_of
from akira.storage import imports, journal, tombstones
from akira.storage.imports import Stored
from akira.storage.sql import Tx

MINUTE = timedelta(minutes=1)
CLOCK_SKEW = timedelta(seconds=10)
"""How far apart two clocks may put one message: a phone's and another's, or a phone's and the bot's."""
SAME_BEFORE_EDIT = 60
"""How alike, out of 100, an edited line must be to a message to count as its later version."""
MAX_RIVALS = 64
"""How many equal messages of one minute a line is compared with."""


@dataclass(slots=True)
class _Pool:
    """What the room has of one fingerprint, and no line has paired with yet."""

    minute: int
    messages: deque[Stored]
    tombstones: int = 0
    had_tombstones: bool = False
    last_occurrence: int = 0
    probed: int = 0
    """The highest occurrence for which a tombstone was looked for."""


class Duplicates:
    """Follows one file, batch by batch. It forgets each minute once the file has left it for good."""

    def __init__(self, revisited: Collection[int], sender_of: Callable[[Stored], str | None]) -> None:
        """`sender_of` says which of the file's senders a stored message is from, or None if that is not known."""
        self._revisited = revisited
        self._sender_of = sender_of
        self._pools: dict[int, _Pool] = {}
        self._passing: list[int] = []
        self._newest = 0

    def mark(self, tx: Tx, room: int, lines: Sequence[Line], now: datetime) -> None:
        """Set each line's `is_duplicate` and `stored`, or else its `occurrence`."""
        times = [line.draft.sent_at for line in lines]
        span = min(times) - 2 * MINUTE, max(times) + 2 * MINUTE
        # A line that is dated in the future was stored under another time.
        overlaps = max(times) > now or imports.any_between(tx, room, *span)
        has_removals = imports.has_tombstones(tx, room)
        own = [(journal.fingerprint(tx, line.draft), line) for line in lines]
        self._fill(tx, room, [(print_, line.minute) for print_, line in own], overlaps, has_removals)
        self._by_id(tx, room, own, has_removals)
        for known_sender in (True, False):
            for print_, line in own:
                if not line.is_duplicate:
                    self._pair(line, self._pools[print_], known_sender=known_sender)
        if has_removals or (overlaps and imports.any_between(tx, room, *span, live=True)):
            self._across_the_minute(tx, room, [line for line in lines if not line.is_duplicate], has_removals)
        for print_, line in own:
            if overlaps and line.edited and not line.is_duplicate:
                self._with_earlier_version(tx, room, line, lines)
            if not line.is_duplicate:
                self._pools[print_].last_occurrence += 1
                line.occurrence = self._pools[print_].last_occurrence
                line.is_repeat = self._pools[print_].had_tombstones
        self._forget_before(minute_of(max(times)))

    def _fill(self, tx: Tx, room: int, wanted: list[tuple[int, int]], overlaps: bool, has_removals: bool) -> None:
        """Make the pools for these fingerprints and minutes. Each is read once, so it never sees this file's lines."""
        new = {print_: _Pool(minute, deque()) for print_, minute in wanted if print_ not in self._pools}
        self._pools |= new
        self._passing += new
        for stored in sorted(imports.with_prints(tx, room, new)) if overlaps else ():
            pool = new[stored.fingerprint]
            pool.messages.append(stored)
            pool.last_occurrence = max(pool.last_occurrence, stored.occurrence)
        if has_removals:
            self._probe(tx, room, Counter(print_ for print_, _ in wanted))

    def _probe(self, tx: Tx, room: int, lines: Counter[int]) -> None:
        """A tombstone can only be asked for by its number, so ask for as many as these lines could pair with."""
        asked: dict[bytes, tuple[_Pool, int]] = {}
        for print_, count in lines.items():
            pool = self._pools[print_]
            first, pool.probed = pool.probed + 1, max(pool.probed, pool.last_occurrence) + count
            asked |= {
                tombstones.of_line(tx, print_, number): (pool, number) for number in range(first, pool.probed + 1)
            }
        for found in tombstones.among(tx, room, asked):
            pool, number = asked[found]
            pool.tombstones += 1
            pool.had_tombstones = True
            pool.last_occurrence = max(pool.last_occurrence, number)

    def _by_id(self, tx: Tx, room: int, own: list[tuple[int, Line]], has_removals: bool) -> None:
        ids = {line.id for _, line in own if line.id}
        known = imports.with_ids(tx, room, ids)
        marks = {tombstones.of_id(tx, id_): id_ for id_ in ids} if has_removals else {}
        removed = {marks[found] for found in tombstones.among(tx, room, marks)} if marks else set()
        for print_, line in own:
            pool, stored = self._pools[print_], known.get(line.id or "")
            if stored and stored.text != line.draft.text and abs(stored.sent_at - line.draft.sent_at) > MINUTE:
                line.id = None  # another message has it: ids from two sources have met
            elif stored or line.id in removed:
                line.is_duplicate, line.stored = True, stored
                if stored and stored in pool.messages:
                    pool.messages.remove(stored)
                elif pool.tombstones:
                    pool.tombstones -= 1
                    line.stored = None

    def _pair(self, line: Line, pool: _Pool, *, known_sender: bool, only_live: bool = False) -> None:
        """Messages known to be the same sender's go first. One known to be another sender's never pairs."""
        for stored in islice(pool.messages, MAX_RIVALS):
            sender = self._sender_of(stored)
            fits = sender == line.sender or (sender is None and not known_sender)
            if fits and (_just_across(stored, line) if only_live else not _told_apart(stored, line)):
                pool.messages.remove(stored)
                line.is_duplicate, line.stored = True, stored
                return
        if pool.tombstones and not known_sender:
            pool.tombstones -= 1
            line.is_duplicate = True

    def _across_the_minute(self, tx: Tx, room: int, lines: list[Line], has_removals: bool) -> None:
        """What the phone sent at 10:00:59, the bot may have stored at 10:01:00."""
        moved = [
            (replace(line.draft, sent_at=line.draft.sent_at + by), line) for by in (MINUTE, -MINUTE) for line in lines
        ]
        prints = [(journal.fingerprint(tx, draft), minute_of(draft.sent_at)) for draft, _ in moved]
        self._fill(tx, room, prints, True, has_removals)
        for (print_, _), (_, line) in zip(prints, moved, strict=True):
            if not line.is_duplicate:
                self._pair(line, self._pools[print_], known_sender=False, only_live=True)

    def _with_earlier_version(self, tx: Tx, room: int, line: Line, batch: Sequence[Line]) -> None:
        """An edited line replaces a message of its sender and minute that is much like it and not in the file."""
        start = line.draft.sent_at.replace(second=0, microsecond=0)
        paired = {other.stored.key for other in batch if other.stored}
        for stored in imports.between(tx, room, start, start + MINUTE)[:MAX_RIVALS]:
            pool = self._pools.get(stored.fingerprint)
            is_free = stored.key not in paired and (pool is None or stored in pool.messages)
            is_alike = fuzz.WRatio(stored.text[:1000], line.draft.text[:1000]) >= SAME_BEFORE_EDIT
            if is_free and is_alike and self._sender_of(stored) == line.sender and not _told_apart(stored, line):
                line.is_duplicate, line.stored = True, stored
                return

    def _forget_before(self, minute: int) -> None:
        self._newest = max(self._newest, minute)
        passing, self._passing = self._passing, []
        for print_ in passing:
            at = self._pools[print_].minute
            if at >= self._newest - 1:
                self._passing.append(print_)
            elif not any(near in self._revisited for near in (at - 1, at, at + 1)):
                del self._pools[print_]


def _told_apart(stored: Stored, line: Line) -> bool:
    """Two exports that both give ids, or both give seconds, can show that equal lines are two messages."""
    if stored.origin != "import":
        return False
    gap = abs(stored.sent_at - line.draft.sent_at)
    if line.id and not stored.id.startswith(MINTED):
        return bool(gap)
    return bool(stored.sent_at.second and line.draft.sent_at.second) and gap > CLOCK_SKEW


def _just_across(stored: Stored, line: Line) -> bool:
    """A line without seconds may be from any moment of its minute."""
    sent_at = line.draft.sent_at
    latest = sent_at if sent_at.second else sent_at + MINUTE
    return stored.origin != "import" and sent_at - CLOCK_SKEW <= stored.sent_at <= latest + CLOCK_SKEW
