"""Where a line's sender ends and its text begins, though either may hold a colon."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache

from akira.importers import limits
from akira.importers.whatsapp.wording import DIRECTION_MARKS, phrases, unmarked
from akira.language import fold
from akira.language.caches import of_text
from akira.state.errors import InputError

MAX_NAME = 120
MAX_NAME_PART = 40
MAX_NAMESAKES = 8
"""How many contacts may share what stands before a colon, as "Obra: Rui" and "Obra: Zeca" do."""

_COLON = re.compile(rf":[{DIRECTION_MARKS}]{{0,2}}?(?:[ \xa0]|$)")
_QUOTES = re.compile('["“”„«»「」]')


def split_sender(rest: str) -> tuple[str, str] | None:
    """What stands before the first colon and what follows it; None for a notice, which has no sender."""
    colon = _COLON.search(rest)
    if not colon or colon.start() > MAX_NAME or not (name := _name(rest[: colon.start()])):
        return None
    return name, rest[colon.end() :]


@of_text(4096)
def _name(written: str) -> str | None:
    """None where the colon belongs to a notice, as in `Ana created group "Trip: Lobito"`."""
    name = " ".join(unicodedata.normalize("NFC", unmarked(written)).split())
    return None if len(_QUOTES.findall(name)) % 2 or _group_change().search(fold(name)) else name


@cache
def _group_change() -> re.Pattern[str]:
    return re.compile("|".join(re.escape(f" {fold(phrase)}") for phrase in phrases("group_changes")))


@dataclass(slots=True)
class _Habit:
    lines: int = 0
    second_parts: set[str] | None = field(default_factory=set)
    """None once a line has shown that the name ends at its first colon."""


class SenderSurvey:
    """Is shown every message of a file, and then knows the names that hold a colon.

    `Dra: Inês: bom dia` is from "Dra: Inês" if "Dra" never writes without such a second part, and the part recurs.
    """

    def __init__(self) -> None:
        self._habits: defaultdict[str, _Habit] = defaultdict(_Habit)

    def see(self, name: str, text: str) -> None:
        habit = self._habits[name]
        habit.lines += 1
        if len(self._habits) > limits.MAX_SENDERS:
            raise InputError(f"the file has more than the limit of {limits.MAX_SENDERS:,} senders")
        if habit.second_parts is None:
            return
        part, rest = split_sender(text) or ("", "")
        if rest and len(part) <= MAX_NAME_PART and not part[0].islower() and text[0] not in DIRECTION_MARKS:
            habit.second_parts.add(part)
            if len(habit.second_parts) <= MAX_NAMESAKES:
                return
        habit.second_parts = None

    def long_names(self, given: Collection[str]) -> set[str]:
        """The names in two parts. What the caller has `given` as a name is one, whole or not."""
        found = {
            f"{name}: {part}"
            for name, habit in self._habits.items()
            if habit.second_parts and habit.lines >= 2 * len(habit.second_parts) and name not in given
            for part in habit.second_parts
        }
        return found | {name for name in given if ": " in name}
