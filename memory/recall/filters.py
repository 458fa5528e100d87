"""A speaker and dates, as a caller or a model gives them, made into the bounds of a search."""

from datetime import date, datetime, time, timedelta

from akira.memory.quoting import data
from akira.memory.recall import question
from akira.memory.recall.messages import EARLIEST, LATEST, Span, Within, readable
from akira.state.errors import InputError
from akira.state.journal import Scope
from akira.storage import directory
from akira.storage.directory import Member
from akira.storage.sql import Tx

NAMES_LISTED = 30


def within(tx: Tx, scope: Scope, speaker: str | None, since: date | None, until: date | None) -> Within:
    """Both days count, in the room's time zone."""
    return Within(_people(tx, scope, speaker) if speaker else (), span(scope, since, until))


def span(scope: Scope, since: date | None, until: date | None) -> Span | None:
    if since and until and since > until:
        raise InputError("since: must not be after until")

    def start_of(day: date, days_on: int) -> datetime:
        kept = min(max(day, EARLIEST.date()), LATEST.date())
        return datetime.combine(kept + timedelta(days_on), time(), scope.profile.zone)

    bounds = start_of(since, 0) if since else EARLIEST, start_of(until, 1) if until else LATEST
    return bounds if since or until else None


def _people(tx: Tx, scope: Scope, speaker: str) -> list[Member]:
    """A private chat has only one person to mean, whatever they are called."""
    members = readable(scope, directory.members(tx, scope.room))
    if not scope.in_group:
        return members
    named = question.bearers(speaker, members)
    if found := [each for each in members if each.user_id == speaker] or [
        each for each in members if each.person in named
    ]:
        return found
    names = ", ".join(data(each.name or each.user_id) for each in members[:NAMES_LISTED])
    raise InputError(f"speaker: nobody of that name has written here. Leave it out, or use one of: {names}")
