"""Whether a file's dates are day-first, month-first or year-first, decided from all of them."""

from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from akira.importers.whatsapp.stamps import Numbers, Stamp
from akira.state.errors import InputError
from akira.state.imports import DateOrder

YEARS = range(1970, 2100)
BUDDHIST_OFFSET = 543
FIRST_BUDDHIST_YEAR = 2552
"""2009, when WhatsApp began. Thai phones write it as 2552, or 52."""
CLEARLY_FEWER = 3
"""Messages do arrive late, so an order wins only if the others step back in time this many times as often."""

_NAMES: dict[DateOrder, str] = {"dmy": "day-first", "mdy": "month-first", "ymd": "year-first"}


@lru_cache(maxsize=64)
def to_date(numbers: Numbers, order: DateOrder) -> date | None:
    year, month, day = (numbers[order.index(part)] for part in "ymd")
    if year < 100:
        year += 2500 if year >= FIRST_BUDDHIST_YEAR % 100 else 2000
    if year >= FIRST_BUDDHIST_YEAR:
        year -= BUDDHIST_OFFSET
    try:
        return date(year, month, day) if year in YEARS else None
    except ValueError:
        return None


@dataclass
class _Reading:
    """How the file's dates fare under one order."""

    order: DateOrder
    impossible_line: int | None = None
    """The first message whose date does not exist."""
    impossible_notices: int = 0
    steps_back: int = 0
    earliest: date = date.max
    latest: date = date.min
    previous: date = date.min

    def see(self, numbers: Numbers, line: int, is_message: bool) -> None:
        day = to_date(numbers, self.order)
        if day is None and is_message:
            self.impossible_line = self.impossible_line or line
        elif day is None:
            self.impossible_notices += 1
        elif is_message:
            self.steps_back += (self.previous - day).days > 1
            self.earliest, self.latest, self.previous = min(self.earliest, day), max(self.latest, day), day


class DateSurvey:
    """Is shown every stamp of a file, and then says in which order they are written."""

    def __init__(self) -> None:
        self._readings = {order: _Reading(order) for order in _NAMES}
        self._last: tuple[Numbers, bool] | None = None
        self._year_leads = False
        self._telling: tuple[int, Numbers] | None = None
        """The first message's date that does not read the same both ways round."""

    def see(self, stamp: Stamp, line: int, is_message: bool) -> None:
        if (stamp.date, is_message) == self._last:
            return
        self._last = stamp.date, is_message
        self._year_leads |= stamp.year_leads
        if is_message and not self._telling and stamp.date[0] != stamp.date[1]:
            self._telling = line, stamp.date
        for reading in self._readings.values():
            reading.see(stamp.date, line, is_message)

    def decide(self, asked: DateOrder | None, today: date) -> DateOrder:
        if asked:
            if line := self._readings[asked].impossible_line:
                raise InputError(f"line {line}: the date is not {_NAMES[asked]}, as date_order (--date-order) says")
            return asked
        left = self._likely(self._possible(), today)
        if len(left) == 1 or not self._telling:
            return left[0].order
        line, numbers = self._telling
        days = " or ".join(f"{to_date(numbers, reading.order):%d %B %Y}".lstrip("0") for reading in left)
        options = " or ".join(f"--date-order {reading.order}" for reading in left)
        raise InputError(f"the date order is ambiguous: line {line} may be from {days}. Pass date_order ({options})")

    def _possible(self) -> list[_Reading]:
        readings = self._readings.values()
        if possible := [reading for reading in readings if not reading.impossible_line]:
            return possible
        line = max(reading.impossible_line or 0 for reading in readings)
        raise InputError(f"line {line}: the date does not exist, or is not in the same order as those before it")

    def _likely(self, left: list[_Reading], today: date) -> list[_Reading]:
        """Each test drops the readings that fail it, unless all do."""
        left = [each for each in left if not each.impossible_notices] or left
        left = [each for each in left if each.latest.year <= today.year + 1] or left
        fewest = min(each.steps_back for each in left)
        left = [each for each in left if each.steps_back <= fewest * CLEARLY_FEWER]
        # Nearly any 15/03/24 could be the year 2015, but next to no phone outside East Asia writes it so. That
        # reading stays in question only where it has days following each other and the others have years.
        ymd = self._readings["ymd"]
        others = [each for each in left if each is not ymd]
        if ymd in left and self._year_leads:
            return [ymd]
        if others and any(each.latest - each.earliest <= ymd.latest - ymd.earliest for each in others):
            return others
        return left
