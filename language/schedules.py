"""When a reminder is due. Its time is that of the wall clock, so 09:00 stays 09:00 when the clocks change."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import count

from dateutil.relativedelta import relativedelta

from akira.state.views import Repeat

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAYS_AHEAD = {"today": 0, "tomorrow": 1}
SATURDAY = 5

STEPS: dict[Repeat | None, relativedelta] = {
    None: relativedelta(days=1),
    "daily": relativedelta(days=1),
    "weekdays": relativedelta(days=1),
    "weekly": relativedelta(weeks=1),
    "monthly": relativedelta(months=1),
    "yearly": relativedelta(years=1),
}


def instant(wall: datetime, zone: tzinfo) -> datetime:
    """A time that the clocks skip comes as much later as they jump. One that they pass twice is the first."""
    return wall.replace(tzinfo=zone).astimezone(UTC)


def wall_time(moment: datetime, zone: tzinfo) -> datetime:
    return moment.astimezone(zone).replace(tzinfo=None)


def occurrences(first: datetime, repeat: Repeat, zone: tzinfo) -> Iterator[datetime]:
    """Each is counted from `first`, so that the 31st returns after a short month."""
    walls = (first + STEPS[repeat] * number for number in count())
    return (instant(wall, zone) for wall in walls if repeat != "weekdays" or wall.weekday() < SATURDAY)


def next_after(first: datetime, repeat: Repeat, moment: datetime, zone: tzinfo) -> datetime:
    return next(each for each in occurrences(first, repeat, zone) if each > moment)


def meant(day: str | None, at: time, said_at: datetime, zone: tzinfo) -> datetime:
    """The wall time of a day that is "today", "tomorrow", a weekday or a date. Without one, it is the next `at`.

    Raises ValueError for any other day.
    """
    today = said_at.astimezone(zone).date()
    if day in DAYS_AHEAD:
        return datetime.combine(today + timedelta(DAYS_AHEAD[day]), at)
    if day is not None and day not in WEEKDAYS:
        return datetime.combine(date.fromisoformat(day), at)
    wall = datetime.combine(today + timedelta((WEEKDAYS.index(day) - today.weekday()) % 7 if day else 0), at)
    return wall if instant(wall, zone) > said_at else wall + timedelta(7 if day else 1)
