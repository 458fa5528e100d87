"""The date and time that start each message, and whether a file's dates are day-first, month-first or year-first."""

import re
from dataclasses import dataclass
from datetime import date
from functools import cache, lru_cache
from typing import NamedTuple

from babel import Locale

from akira.importers.whatsapp.content import DIRECTION_MARKS, phrases, unmarked
from akira.state.errors import InputError
from akira.state.reports import DateOrder

_MARKS = f"[{DIRECTION_MARKS}]{{0,4}}"
_START = rf"[\s{DIRECTION_MARKS}]{{0,8}}"
_DATE = rf"""
    (?P<first>\d{{1,4}}) {_MARKS} (?P<separator>[./\-年년])\s? (?P<second>\d{{1,2}}) {_MARKS} [./\-月월]\s?
    (?P<third>\d{{1,4}})
"""
_TIME = r"""
    (?P<hour>\d{1,2}) (?:[:.]|\s?h\s?) (?P<minute>\d\d) (?:[:.](?P<seconds>\d\d))? (?P<after>[^\d\]:]{0,30}?)
"""
_DATE_FIRST = re.compile(
    rf"""{_START} (?P<bracket>\[)? {_MARKS} {_DATE} (?P<before>[^\d\]]{{1,30}}) {_TIME}
    (?(bracket) \](?:\s-\s|:?\s?) | (?:(?P<dash>\s{_MARKS}[-–—]{_MARKS}\s)|:\s) )""",
    re.VERBOSE,
)
# Vietnamese phones, and messages copied from WhatsApp Web.
_TIME_FIRST = re.compile(
    rf"""{_START} (?P<bracket>\[)? (?P<before>) {_TIME} (?<=\s) {_DATE} (?(bracket) \]\s? | (?P<dash>\s-\s) )""",
    re.VERBOSE,
)
_PARTS = ("first", "second", "third", "hour", "minute", "seconds", "before", "after", "bracket", "dash", "separator")
_NOT_A_WORD = re.compile(r"[\s.,،、'’\-日일]")
_EAST_ASIAN = re.compile("[\u3040-\u9fff\uac00-\ud7a3]")
_FIXED_PERIODS = {"am": 6.0, "pm": 18.0, "noon": 12.0, "midnight": 0.0}

Numbers = tuple[int, int, int]


class Stamp(NamedTuple):
    date: Numbers
    """In the order written."""
    time: Numbers
    """On the 24-hour clock."""
    shape: tuple[object, ...]
    """One export writes all its stamps alike. A stamp of another shape was pasted into a message."""
    year_leads: bool
    """It is written as in East Asia, where the year comes first even with two digits."""
    is_ios: bool
    end: int


def read_stamp(line: str) -> Stamp | None:
    found = _DATE_FIRST.match(line) or _TIME_FIRST.match(line)
    if not found:
        return None
    first, second, third, hour, minute, seconds, before, after, bracket, dash, separator = found.group(*_PARTS)
    hours = _hours(before, after)
    if hours is None or int(hour) > 24 or int(minute) > 59 or int(seconds or 0) > 59:
        return None
    return Stamp(
        (int(first), int(second), int(third)),
        (hours[int(hour)], int(minute), int(seconds or 0)),
        (found.re is _DATE_FIRST, bracket, separator, len(first) > 2, len(third) > 2, dash is None),
        not before.isascii() and bool(_EAST_ASIAN.search(before)),
        dash is None,
        found.end(),
    )


def looks_stamped(line: str) -> bool:
    """True also where `read_stamp` cannot make out the time."""
    return bool(_DATE_FIRST.match(line))


@lru_cache(maxsize=256)
def _hours(before: str, after: str) -> tuple[int, ...] | None:
    """What each written hour means between these words; None if they are no words for a time of day."""
    word = _plain(before) + _plain(after)
    if not word:
        return tuple(hour % 24 for hour in range(25))
    middle = next((periods[word] for periods in map(_periods, phrases("locales")) if word in periods), None)
    if middle is None:
        return None
    return tuple(_nearest(hour, middle) if hour <= 12 else hour % 24 for hour in range(25))


def _nearest(hour: int, middle: float) -> int:
    """Of the two hours that a twelve-hour clock shows alike, the one nearer to the middle of the period."""
    early = hour % 12
    return early if abs((early + 0.5 - middle + 12) % 24 - 12) < 6 else early + 12


def _plain(text: str) -> str:
    fillers = phrases("stamp_fillers")
    words = (_NOT_A_WORD.sub("", word) for word in unmarked(text).casefold().split())
    return "".join(word for word in words if word not in fillers)


@cache
def _periods(code: str) -> dict[str, float]:
    """A locale's names for parts of the day, from CLDR as on the phones, each with the hour at its middle."""
    locale = Locale.parse(code)
    middles = dict(_FIXED_PERIODS)
    for period, (rule, *_) in locale.day_period_rules.get(None, {}).items():
        if "from" in rule:
            middles[period] = (rule["from"] + (rule["before"] - rule["from"]) % 86_400 / 2) / 3600
    # Where one name serves twice the wider sense wins: Portugal's "da tarde" is the afternoon, and also all of p.m.
    return {
        _plain(name): middle
        for period, middle in reversed(middles.items())
        for context in ("stand-alone", "format")
        for width in ("wide", "abbreviated")
        if (name := locale.day_periods[context][width].get(period))
    }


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
