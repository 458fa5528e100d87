"""Dates and set phrases, as a speaker of one language says them."""

import datetime as dt
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Self
from zoneinfo import ZoneInfo

from babel.dates import format_date, format_time

from akira.language import lexicon

LAST_RESORT = "en"


def first_language(job: str, *codes: str | None) -> str:
    """The first of these languages that has a file for the job."""
    return next((code for code in codes if code and code in lexicon(job)), LAST_RESORT)


@dataclass(frozen=True, slots=True)
class Wording:
    language: str
    zone: ZoneInfo

    @classmethod
    def first_of(cls, zone: ZoneInfo, *languages: str | None) -> Self:
        """In the first of `languages` that we have."""
        return cls(first_language("replies", *languages), zone)

    def say(self, phrase: str, **values: str) -> str:
        return str(lexicon("replies")[self.language]["phrases"][phrase]).format(**values)

    def date(self, moment: datetime) -> str:
        return format_date(moment.astimezone(self.zone), "long", self._locale)

    def day(self, moment: datetime) -> str:
        """Short, and read alike in every language: "2026-03-06 (Fri)"."""
        return _day(moment.astimezone(self.zone).date(), self._locale)

    def moment(self, moment: datetime) -> str:
        """With the weekday and the time of day."""
        local = moment.astimezone(self.zone)
        time = format_time(local.time(), "short", locale=self._locale).replace("\u202f", " ")
        return self.say("moment", date=format_date(local, "full", self._locale), time=time)

    @property
    def _locale(self) -> str:
        return str(lexicon("replies")[self.language]["locale"])


@lru_cache(maxsize=4096)
def _day(day: dt.date, locale: str) -> str:
    return f"{day.isoformat()} ({format_date(day, 'EEE', locale).rstrip('.')})"
