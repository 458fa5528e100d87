"""The dates that a text mentions: the periods that a question asks about, and the days that "amanhã" meant."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from functools import cache
from string import punctuation
from typing import Any, NamedTuple

from dateutil.easter import easter
from rapidfuzz.distance import OSA

from akira.language import fold, lexicon, words

LONGEST_TEXT = 2000
SHORTEST_MISSPELT_MONTH = 6
SATURDAY = 5
HOLIDAY_REACH = timedelta(2)

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_NUMERIC = (
    rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<day>\d\d?)(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<year>(?:19|20)?\d\d)",
    rf"(?P<month>\d\d?)[/.]{_YEAR}",
    r"(?P<day>\d\d|\d(?=/\d\d))(?P<mark>/)(?P<month>\d\d?)",  # not "1/2", which is a half
)
_DAYS_BACK = {"today": 0, "yesterday": 1, "day_before_yesterday": 2}
_DAYS_AHEAD = {"tomorrow": 1, "day_after_tomorrow": 2, "yesterday": -1, "day_before_yesterday": -2}
_PUNCTUATION_AS_SPACE = str.maketrans(dict.fromkeys(punctuation, " "))
_DAYS_IN = {"day": 1, "week": 7}
# The first day of each part of a month, and the day after its last. They overlap, as they do in speech.
_PARTS_OF_A_MONTH = {"month_start": (1, 12), "month_middle": (10, 22), "month_end": (20, 32)}
_HOLIDAYS: dict[str, Callable[[int], date]] = {
    "new_year": lambda year: date(year, 1, 1),
    "carnival": lambda year: easter(year) - timedelta(47),
    "easter": easter,
    "christmas": lambda year: date(year, 12, 25),
}
_UNITS_BACK = {"this": 0, "last": 1}


@dataclass(frozen=True, slots=True)
class Period:
    """From `start` up to, but not including, `end`."""

    start: datetime
    end: datetime
    yearly: bool = False
    """No year was given. `start` and `end` are the latest occurrence, and those of other years count too."""
    said: str = ""
    """The folded words that named it."""

    def contains(self, moment: datetime) -> bool:
        return any(start <= moment < end for start, end in self.spans(moment, moment))

    def spans(self, first: datetime, last: datetime) -> list[tuple[datetime, datetime]]:
        """Its start and end; if it is yearly, those of each year that may touch `first` to `last`."""
        if not self.yearly:
            return [(self.start, self.end)]
        years = range(max(first.year - 1, 1900), min(last.year + 2, 2100))
        shifts = [year - self.start.year for year in years]
        return [(_years_on(self.start, shift), _years_on(self.end, shift)) for shift in shifts]


class RelativeDay(NamedTuple):
    """So many days from the day on which it was said, and from there on to a weekday if it names one."""

    words: str
    days: int
    weekday: int | None

    def meant(self, said_on: date) -> date:
        day = said_on + timedelta(self.days)
        return day if self.weekday is None else day + timedelta((self.weekday - day.weekday()) % 7)


class _Days(NamedTuple):
    first: date
    after: date
    yearly: bool = False


class _Rule(NamedTuple):
    kind: str
    pattern: re.Pattern[str]


def periods(text: str, now: datetime, zone: tzinfo) -> list[Period]:
    """The periods that `text` names, in order. "03/04/2024" gives both of its readings, day first.

    Memory is asked about the past, so "on Friday" is the last one.
    """
    folded = " ".join(fold(text[:LONGEST_TEXT]).split())
    folded = re.sub(rf"[a-z]{{{SHORTEST_MISSPELT_MONTH},}}", _mend_month, folded)
    today = now.astimezone(zone).date()
    found: list[Period] = []
    reached = 0
    for kind, match in _mentions(folded):
        readings = [
            Period(_midnight(days.first, zone), _midnight(days.after, zone), days.yearly, match[0])
            for days in _read(kind, match.groupdict(), today)
        ]
        if found and readings and kind == "calendar" and folded[reached : match.start()].strip() in _until():
            readings[:1] = _joined(found.pop(), readings[0])
        found += readings
        reached = match.end()
    return found


def relative_days(text: str) -> tuple[RelativeDay, ...]:
    """Each "amanhã", "last Friday" or "daqui a 3 dias" of a text."""
    # A prompt asks this of a few hundred lines, so only the words around a hint are searched.
    said, hints = fold(text[:LONGEST_TEXT]).translate(_PUNCTUATION_AS_SPACE).split(), _hints()
    around = [" ".join(said[max(n - 3, 0) : n + 4]) for n, word in enumerate(said) if word in hints]
    found = {}
    for kind, match in _mentions(" | ".join(around), "meant") if around else ():
        parts, weekday = match.groupdict(), None
        if "weekday" in parts:
            days, weekday = -7 if kind == "last_weekday" else 1, _numbered("weekdays")[parts["weekday"]] - 1
        elif "count" in parts:
            days = _count(parts) * _DAYS_IN.get(_units()[parts["unit"]], 0) * (1 if kind == "ahead" else -1)
        else:
            days = _DAYS_AHEAD[kind]
        if days:
            found[match[0]] = RelativeDay(match[0], days, weekday)
    return tuple(found.values())


def _count(parts: dict[str, Any]) -> int:
    return _numbered("numbers").get(parts["count"]) or int(parts["count"])


def _mentions(folded: str, table: str = "patterns") -> Iterator[tuple[str, re.Match[str]]]:
    """In order of appearance. Of two that overlap, the one that says more stands."""
    matches = [(rule.kind, match) for rule in _rules(table) for match in rule.pattern.finditer(folded)]
    matches.sort(key=lambda pair: (-sum(map(bool, pair[1].groups())), -len(pair[1][0]), pair[0] == "calendar"))
    taken: set[int] = set()
    kept = []
    for kind, match in matches:
        if taken.isdisjoint(span := range(*match.span())):
            taken.update(span)
            kept.append((kind, match))
    return iter(sorted(kept, key=lambda pair: pair[1].start()))


def _read(kind: str, parts: dict[str, Any], today: date) -> list[_Days]:
    if kind == "calendar":
        return _calendar(parts, today)
    if kind == "days":
        ends = zip(_calendar(parts, today), _calendar({**parts, "day": parts["last_day"]}, today), strict=False)
        length = timedelta(int(parts["last_day"]) - int(parts["day"]) + 1)
        return [
            _Days(first.first, first.first + length, first.yearly) if length.days > 0 else last for first, last in ends
        ]
    if kind in _PARTS_OF_A_MONTH:
        first, after = (timedelta(day - 1) for day in _PARTS_OF_A_MONTH[kind])
        months = _calendar(parts, today) if parts.get("month") else [_unit("month", 1, today)]
        return [_Days(each.first + first, min(each.first + after, each.after), each.yearly) for each in months]
    if kind in _HOLIDAYS:
        days = (_HOLIDAYS[kind](year) for year in (today.year, today.year - 1))
        return [next(_Days(day - HOLIDAY_REACH, day + 2 * HOLIDAY_REACH) for day in days if day <= today)]
    if kind in _DAYS_BACK:
        return [_unit("day", _DAYS_BACK[kind], today)]
    if kind == "weekend":
        return [_unit("weekend", 0, today)]
    if kind == "weekday":
        return [_unit("day", (today.weekday() - _numbered("weekdays")[parts["weekday"]]) % 7 + 1, today)]
    unit = _units()[parts["unit"]]
    if kind in _UNITS_BACK:
        return [_unit(unit, _UNITS_BACK[kind], today)]
    then = _unit(unit, _count(parts), today)
    return [_Days(then.first, today + timedelta(1)) if kind == "within" else then]


def _unit(unit: str, back: int, today: date) -> _Days:
    """The calendar day, week, month or year that lies `back` of them before today's."""
    if unit == "year":
        return _Days(date(today.year - back, 1, 1), date(today.year - back + 1, 1, 1))
    if unit == "month":
        return _Days(_month_start(today.year, today.month - back), _month_start(today.year, today.month - back + 1))
    if unit == "day":
        return _Days(today - timedelta(back), today - timedelta(back - 1))
    monday = today - timedelta(today.weekday() + 7 * back)
    if unit == "week":
        return _Days(monday, monday + timedelta(7))
    if monday + timedelta(SATURDAY) > today:
        monday -= timedelta(7)
    return _Days(monday + timedelta(SATURDAY), monday + timedelta(7))


def _calendar(parts: dict[str, Any], today: date) -> list[_Days]:
    year, day = (int(parts[name]) if parts.get(name) else None for name in ("year", "day"))
    if year is not None and year < 100:
        year += 2000 if year <= today.year % 100 + 1 else 1900
    if not parts.get("month"):
        if day is None:
            return [_unit("year", today.year - (year or today.year), today)]
        start = _month_start(today.year, today.month - (day > today.day))
        return _in_month(start.year, start.month, day, today)
    month = _numbered("months").get(parts["month"]) or int(parts["month"])
    readings = _in_month(year, month, day, today)
    # Americans put the month first, but not with dots.
    if day and day != month and parts.get("mark") and not (readings and parts["mark"] == "."):
        readings += _in_month(year, day, month, today)
    return readings


def _in_month(year: int | None, month: int, day: int | None, today: date) -> list[_Days]:
    """A day or a whole month, or nothing if there is no such date."""
    # Eight years reach back to a 29 February from anywhere.
    for tried in [year] if year else range(today.year, today.year - 9, -1):
        try:
            first = date(tried, month, 1 if day is None else day)
        except ValueError:
            continue
        if year or first <= today:
            return [_Days(first, first + timedelta(1) if day else _month_start(tried, month + 1), yearly=not year)]
    return []


def _joined(opening: Period, closing: Period) -> list[Period]:
    """The range from one date to another, where the first may leave its year to the second."""
    start = opening.start
    if opening.yearly:
        start = _years_on(start, closing.start.year - start.year)
        start = _years_on(start, -1) if start > closing.start else start
    if start > closing.start:
        return [opening, closing]
    return [Period(start, closing.end, opening.yearly and closing.yearly, f"{opening.said} {closing.said}")]


def _month_start(year: int, month: int) -> date:
    years, index = divmod(month - 1, 12)
    return date(year + years, index + 1, 1)


def _years_on(moment: datetime, years: int) -> datetime:
    return moment.replace(year=moment.year + years, day=1) + timedelta(moment.day - 1)


def _midnight(day: date, zone: tzinfo) -> datetime:
    return datetime.combine(day, time(), zone)


def _mend_month(match: re.Match[str]) -> str:
    word, months = match[0], _numbered("months")
    close = (name for name in months if name[:3] == word[:3] and len(name) >= SHORTEST_MISSPELT_MONTH)
    return word if word in months else next((name for name in close if OSA.distance(word, name) == 1), word)


@cache
def _numbered(name: str) -> dict[str, int]:
    """The place, from 1, of each word in the languages' lists of that name."""
    lists = [data[name] for data in lexicon("dates").values()]
    return {word: place for forms in lists for place, form in enumerate(forms, 1) for word in words(form)}


@cache
def _units() -> dict[str, str]:
    tables = [data["units"] for data in lexicon("dates").values()]
    return {word: unit for table in tables for unit, forms in table.items() for word in words(forms)}


@cache
def _until() -> frozenset[str]:
    return frozenset(word for data in lexicon("dates").values() for word in words(data["until"]))


@cache
def _rules(table: str) -> list[_Rule]:
    numeric = _NUMERIC if table == "patterns" else ()
    rules = [_Rule("calendar", re.compile(rf"(?<![\w/.-]){shape}(?![\w/]|[.-]\d)", re.ASCII)) for shape in numeric]
    for data in lexicon("dates").values():
        parts = {
            "day": r"(?P<day>[0-3]?[0-9])",
            "last_day": r"(?P<last_day>[0-3]?[0-9])",
            "year": _YEAR,
            "month": f"(?P<month>{_any_of(data['months'])})",
            "weekday": f"(?P<weekday>{_any_of(data['weekdays'])})",
            "count": f"(?P<count>[0-9][0-9]?|{_any_of(data['numbers'])})",
            "unit": f"(?P<unit>{_any_of(data['units'].values())})",
        }
        for kind, shapes in data[table].items():
            rules += [_Rule(kind, re.compile(rf"\b{shape.format(**parts)}\b", re.ASCII)) for shape in shapes]
    return rules


@cache
def _hints() -> frozenset[str]:
    """Words of which every expression in a `meant` table has one."""
    hints = (word for data in lexicon("dates").values() for word in words(data["meant_hints"]))
    return frozenset([*hints, *_numbered("weekdays"), *_units()])


def _any_of(forms: list[str]) -> str:
    return "|".join(sorted(words(" ".join(forms)), key=len, reverse=True))
