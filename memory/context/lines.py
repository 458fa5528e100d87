"""How old messages are written in a prompt: one to a line, as data, under their speaker and their day."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from akira.language import fold
from akira.language.caches import of_text
from akira.language.reading import read
from akira.language.wording import Wording
from akira.memory.quoting import clipped, data
from akira.memory.recall.messages import readable
from akira.state.journal import Scope
from akira.state.results import Recalled
from akira.storage.directory import Member

BOT, USER, UNKNOWN = "you", "user", "a member"
ITEM_LENGTH = 600


class Said(NamedTuple):
    """A finished line. Lines sort by the time that they were sent."""

    at: datetime
    key: int
    day: str
    line: str


class Writer:
    """Writes the lines of one prompt."""

    def __init__(self, scope: Scope, members: Sequence[Member], wording: Wording) -> None:
        self.wording = wording
        self._in_group = scope.in_group
        self._members = {each.person: each for each in readable(scope, members)}
        self._labels: dict[int, str] = {}
        self._namesakes: dict[int, int] = {}
        bearers = Counter[str]()
        for person, member in sorted(self._members.items()) if scope.in_group else ():
            bearers[name := _as_read(member.name or member.user_id)] += 1
            self._namesakes[person] = bearers[name]

    def label(self, person: int | None) -> str:
        """What to call a person; None is the bot. Anyone can take another's name, so a namesake gets a number."""
        if person is None or not self._in_group:
            return BOT if person is None else USER
        if person not in self._labels and (member := self._members.get(person)):
            name, count = data(member.name or member.user_id), self._namesakes[person]
            self._labels[person] = name if count == 1 else f"{name} (another person, no. {count})"
        return self._labels.get(person, UNKNOWN)

    def said(self, key: int, person: int | None, text: str, at: datetime, *, forwarded: bool = False) -> Said:
        """A word such as "amanhã" is followed by the day that it meant."""
        meant = self.days_meant(text, at)
        line = f"{self.label(person)}: {'[forwarded] ' * forwarded}{data(text)}{meant and f' ({meant})'}"
        return Said(at, key, self.wording.day(at), line)

    def days_meant(self, text: str, at: datetime) -> str:
        if not (days := read(text).relative_days):
            return ""
        said_on = at.astimezone(self.wording.zone).date()
        return ", ".join(f"{day.words} = {day.meant(said_on).isoformat()}" for day in days)

    def dated(self, lines: Iterable[Said]) -> str:
        """Oldest first, with a heading for each day."""
        days = groupby(sorted(lines), key=lambda each: each.day)
        return "\n".join(line for day, said in days for line in (day, *(each.line for each in said)))

    def numbered(self, lines: Iterable[Said], positions: Mapping[int, int]) -> str:
        return "\n".join(line for heading, said in self.runs(lines, positions) for line in (heading, *said))

    def runs(self, lines: Iterable[Said], positions: Mapping[int, int]) -> list[tuple[str, list[str]]]:
        """Oldest first, with a heading wherever the day changes or messages are left out."""
        ordered = enumerate(sorted(lines, key=lambda each: (each.at, positions[each.key])))
        runs = groupby(ordered, key=lambda pair: (pair[1].day, positions[pair[1].key] - pair[0]))
        return [
            (f"{said[0].day} #{positions[said[0].key]}", [each.line for each in said])
            for said in ([each for _, each in run] for _, run in runs)
        ]


def item_line(item: Recalled, wording: Wording, *, remembered: bool = False) -> str:
    """A recalled item of any kind, with its own date. A `remembered` fact was stored by the app, and never said."""
    who = data(item.author) if item.author else None
    source = {
        "message": f"{who or BOT} said",
        "fact": f"stored for {who or 'the user'}, not said here" if remembered else f"fact from {who or 'the user'}",
        "episode": "past conversation",
        "knowledge": "known",
        "note": f"noted from {who or BOT}",
    }[item.kind]
    when = f"{wording.day(item.at)}, " if item.at else ""
    return f"- {when}{source}: {data(clipped(item.text, ITEM_LENGTH))}"


@of_text(10_000)
def _as_read(name: str) -> str:
    """A name less all that a reader does not see: case, accents, spacing and invisible characters."""
    return "".join(
        each for each in fold(name) if unicodedata.category(each)[0] not in "CZM" and each not in _BLANK_LETTERS
    )


_BLANK_LETTERS = "\u115f\u1160\u2800"
