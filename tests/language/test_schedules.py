from datetime import UTC, datetime, time
from zoneinfo import ZoneInfo

import pytest

from akira.language.schedules import instant, meant, next_after, wall_time

LISBON = ZoneInfo("Europe/Lisbon")
FRIDAY_NIGHT = datetime(2026, 3, 6, 23, 30, tzinfo=UTC)


def walls(first, repeat, count):
    first = datetime.fromisoformat(first)
    moment = instant(first, LISBON)
    return [
        f"{wall_time(moment := next_after(first, repeat, moment, LISBON), LISBON):%m-%d %H:%M}" for _ in range(count)
    ]


@pytest.mark.parametrize(
    ("first", "repeat", "expected"),
    [
        ("2026-03-28 01:30", "daily", ["03-29 02:30", "03-30 01:30"]),  # the clocks skip that hour
        ("2026-10-24 01:30", "daily", ["10-25 01:30", "10-26 01:30"]),  # and pass this one twice
        ("2026-01-31 09:00", "monthly", ["02-28 09:00", "03-31 09:00"]),
        ("2026-03-05 09:00", "weekdays", ["03-06 09:00", "03-09 09:00"]),
        ("2028-02-29 09:00", "yearly", ["02-28 09:00", "02-28 09:00"]),
    ],
)
def test_a_repetition_keeps_to_the_wall_clock_and_the_calendar(first, repeat, expected):
    assert walls(first, repeat, 2) == expected


@pytest.mark.parametrize(
    ("day", "zone", "expected"),
    [
        ("tomorrow", "UTC", 7),
        ("tomorrow", "Africa/Luanda", 8),
        ("friday", "UTC", 13),
        ("saturday", "Africa/Luanda", 7),
        (None, "UTC", 7),
        ("2026-03-20", "UTC", 20),
    ],
)
def test_a_day_is_counted_in_the_rooms_zone(day, zone, expected):
    assert meant(day, time(9), FRIDAY_NIGHT, ZoneInfo(zone)).isoformat() == f"2026-03-{expected:02}T09:00:00"
