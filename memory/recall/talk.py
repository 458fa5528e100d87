"""The shape of a stretch of chat: its sittings, turns and exchanges, as arrays over the index's lines."""

import numpy as np
from numpy.typing import NDArray

from akira.memory.recall.indexing import SIGNALS, Trait
from akira.storage.index import Lines

Floats = NDArray[np.floating]
Flags = NDArray[np.bool_]
Places = NDArray[np.intp]

SILENCE = 1800
"""Seconds that end a sitting."""
BURST_PAUSE = 180
"""Seconds within which one speaker's messages are one utterance."""
GAP = 16
"""Messages that were not read, between two that were, beyond which they are of different sittings."""
BURST_REACH = 2
"""How many messages of an exchange are shown on each side of the one that was found."""


class Talk:
    """A turn is one speaker's run of messages. An exchange is a burst with the answers to it."""

    def __init__(self, lines: Lines) -> None:
        self.lines = lines
        self.traits = traits = np.unpackbits(lines["traits"][None], axis=0, bitorder="little").astype(bool)
        self.signals = dict(zip(SIGNALS, lines["signals"].T / np.float32(255), strict=True))
        self.pause = np.abs(np.diff(lines["sent_at"], prepend=0))
        new_sitting = (self.pause > SILENCE) | (np.diff(lines["position"], prepend=-GAP - 1) > GAP)
        new_turn = new_sitting | (np.diff(lines["person"] * 2 + traits[Trait.BOT], prepend=0) != 0)
        self.sitting, self.sitting_starts = np.cumsum(new_sitting) - 1, np.flatnonzero(new_sitting)
        self.turn, self.turn_starts = np.cumsum(new_turn) - 1, np.flatnonzero(new_turn)
        self.turns_in = self.turn - self.turn[self.sitting_starts][self.sitting]
        self.quoting, self.quoted = _quotes(lines)
        """The places of the lines that quote another, and of those others."""

    def exchange(self, place: int) -> list[int]:
        """The places of the messages that belong with this one, itself left out."""
        first = last = place
        while first > max(place - BURST_REACH, 0) and self._continues(first):
            first -= 1
        while last < min(place + BURST_REACH, len(self.turn) - 1) and self._continues(last + 1):
            last += 1
        replies = self.quoting[self.quoted == place][:BURST_REACH].tolist()
        return [each for each in (*range(first, last + 1), *replies) if each != place]

    def is_answered(self) -> Flags:
        """For each line, whether the next turn of its sitting tells something."""
        tells = self.by_turn((~self.traits[Trait.QUESTION] & (self.lines["length"] > 1))[None])[0] > 0
        tells[self.turn[self.sitting_starts]] = False
        answered: Flags = np.append(tells, False)[self.turn + 1]
        return answered

    def by_turn(self, values: Floats | Flags) -> Floats:
        """For each turn, the highest of `values`, which are mostly 0."""
        highest, places = np.zeros((len(values), len(self.turn_starts)), np.float32), np.flatnonzero(values > 0)
        rows, lines = np.divmod(places, len(self.turn))
        np.maximum.at(
            highest.ravel(), rows * highest.shape[1] + self.turn[lines], values.take(places).astype(np.float32)
        )
        return highest

    def turns_back(self, by_turn: Floats, back: int) -> Floats:
        """For each line, the value of the turn so many before its own, within its sitting."""
        earlier: Floats = by_turn.take(self.turn - back, axis=-1, mode="clip") * (self.turns_in >= back)
        return earlier

    def spread(self, values: Floats, fade: float, reach: int) -> Floats:
        """For each line, the highest of `values` around it in its sitting, fading with distance."""
        reached = values.copy()
        step = 1
        while step < reach:  # each round doubles the distance covered
            carried = np.float32(fade**step) * (self.sitting[step:] == self.sitting[:-step])
            from_before, from_after = reached[..., :-step] * carried, reached[..., step:] * carried
            np.maximum(reached[..., step:], from_before, out=reached[..., step:])
            np.maximum(reached[..., :-step], from_after, out=reached[..., :-step])
            step *= 2
        return reached

    def before(self, values: Floats) -> Floats:
        """For each line, the value of the one that it follows in its sitting, or of the one that it quotes."""
        earlier = np.roll(values, 1)
        earlier[self.sitting_starts] = 0
        earlier[self.quoting] = np.maximum(earlier[self.quoting], values[self.quoted])
        return earlier

    def after(self, values: Floats) -> Floats:
        """For each line, the value of the one that follows it in its sitting, or of one that quotes it."""
        later = np.roll(values, -1)
        later[self.sitting_starts - 1] = 0
        np.maximum.at(later, self.quoted, values[self.quoting])
        return later

    def _continues(self, place: int) -> bool:
        """Whether this line goes on with a burst, or answers the line before it."""
        if self.sitting[place] != self.sitting[place - 1]:
            return False
        if self.turn[place] == self.turn[place - 1]:
            return bool(self.pause[place] <= BURST_PAUSE)
        return bool(self.traits[Trait.QUESTION, place - 1])


def _quotes(lines: Lines) -> tuple[Places, Places]:
    quoting = np.flatnonzero(lines["quoted"])
    if not len(quoting):
        return quoting, quoting
    by_key = np.argsort(lines["key"])
    quoted = by_key.take(lines["key"].searchsorted(lines["quoted"][quoting], sorter=by_key), mode="clip")
    was_read = lines["key"][quoted] == lines["quoted"][quoting]
    return quoting[was_read], quoted[was_read]
