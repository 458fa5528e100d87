"""The date and time that start each message: `15/03/2024 21:05 - ` on Android, `[3/15/24, 9:05:33 PM] ` on iOS."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from babel import Locale

from akira.importers.whatsapp.wording import DIRECTION_MARKS, phrases, unmarked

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
