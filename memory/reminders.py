"""A conversation's reminders: setting, moving and cancelling them, and the words in which they are shown and sent."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import takewhile

from rapidfuzz.distance import Levenshtein

from akira.language import schedules
from akira.language.wording import Wording
from akira.memory import hubs
from akira.memory.quoting import data
from akira.memory.services import Services
from akira.state.errors import InputError
from akira.state.journal import Scope
from akira.state.views import Reminder, Repeat
from akira.storage import addresses, reminders
from akira.storage.addresses import Contact
from akira.storage.reminders import StoredReminder
from akira.storage.sql import Tx

LONGEST_TEXT = 500
FURTHEST = timedelta(days=3660)
LATE = timedelta(minutes=5)
"""A message that is sent this long after its time says so."""

_WORD = re.compile(r"\w+")

NO_CHANNEL = "conversation: it has not spoken on any channel, so the bot cannot write to it"
WINDOW_CLOSED = (
    "WhatsApp lets the bot write only within 24 hours of the user's last message, here until {closes_at}. "
    "Later it needs an approved template, which AKIRA_WHATSAPP_TEMPLATE names"
)
HEADING = "This user's reminders, which are sent without you. Change one when what it is about changes:"


def reachable(tx: Tx, scope: Scope, at: datetime, thread: int | None = None, *, for_ever: bool = False) -> Contact:
    """Where to write to the conversation at that time. Raises InputError, with the reason, if that cannot be done."""
    contact = None if scope.erased else addresses.find(tx, scope, thread)
    if contact is None:
        raise InputError(NO_CHANNEL)
    closes_at = addresses.closes_at(tx, scope.room, contact)
    if closes_at and (for_ever or closes_at <= at):
        raise InputError(WINDOW_CLOSED.format(closes_at=f"{closes_at.astimezone(scope.profile.zone):%Y-%m-%d %H:%M}"))
    return contact


def drafted(
    services: Services, scope: Scope, text: str, first: datetime, repeat: Repeat | None, thread: int, *, is_recap: bool
) -> StoredReminder:
    """A reminder for the wall time `first`, with its text redacted."""
    now, zone = services.now(), scope.profile.zone
    if len(text) > LONGEST_TEXT or not (text.strip() or is_recap):
        raise InputError(f"text: must have from 1 to {LONGEST_TEXT} characters")
    if abs(first - schedules.wall_time(now, zone)) > FURTHEST:
        raise InputError("at: must be within ten years")
    due_at = schedules.next_after(first, repeat, now, zone) if repeat else schedules.instant(first, zone)
    if due_at <= now:
        raise InputError(f"at: that time has passed; it is {now.astimezone(zone):%Y-%m-%d %H:%M} in {zone.key}")
    return StoredReminder(
        room=scope.room,
        person=scope.person,
        thread=thread,
        text=services.redactor(scope.profile)(text.strip()),
        first=first.isoformat(),
        repeat=repeat,
        due_at=due_at,
        since=min(due_at - schedules.STEPS[repeat], now) if is_recap else None,
        messages=[],
        is_told=True,
    )


def keep(services: Services, tx: Tx, scope: Scope, reminder: StoredReminder) -> StoredReminder:
    """Store a new or changed reminder, if it can be delivered. Asking for the same one again adds nothing."""
    others = [each for each in reminders.of(tx, scope) if each.key != reminder.key]
    if same := next((each for each in others if _sense(each) == _sense(reminder)), None):
        reminders.drop(tx, [reminder.key])
        reminder.key, reminder.messages = same.key, sorted({*same.messages, *reminder.messages})
    elif not reminder.key and len(others) >= (limit := scope.profile.reminders_per_person):
        raise InputError(f"reminders_per_person: the limit is {limit} in a chat, so one has to be cancelled first")
    kept_for = hubs.retention_period(scope)
    if reminder.messages and kept_for and reminder.due_at > services.now() + kept_for:
        raise InputError(f"at: messages are kept for {kept_for.days} days here, and a reminder goes with its message")
    reachable(tx, scope, reminder.due_at, reminder.thread, for_ever=reminder.repeat is not None)
    reminders.save(tx, reminder)
    reminders.schedule(tx, scope, [reminder])
    return reminder


def own(tx: Tx, scope: Scope, reminder_id: str) -> StoredReminder:
    found = next((each for each in reminders.of(tx, scope) if each.id == reminder_id), None)
    if found is None:
        raise InputError("id: this user has no such reminder in this chat")
    return found


def cancel(tx: Tx, scope: Scope, reminder_id: str) -> None:
    reminders.drop(tx, [own(tx, scope, reminder_id).key])


def listed(tx: Tx, scope: Scope) -> list[Reminder]:
    return [shown(scope, each) for each in reminders.of(tx, scope)]


def advance(tx: Tx, scope: Scope, reminder: StoredReminder, now: datetime) -> None:
    """After its time has come. However many times it has missed, its next one is in the future."""
    if reminder.repeat is None:
        reminders.drop(tx, [reminder.key])
        return
    first = datetime.fromisoformat(reminder.first)
    reminder.due_at = schedules.next_after(first, reminder.repeat, now, scope.profile.zone)
    reminder.since = reminder.since and now.replace(microsecond=0)  # platforms give whole seconds
    reminders.save(tx, reminder)


def shown(scope: Scope, reminder: StoredReminder) -> Reminder:
    at, is_recap = reminder.due_at.astimezone(scope.profile.zone), reminder.since is not None
    return Reminder(id=reminder.id, text=reminder.text, at=at, repeat=reminder.repeat, recap=is_recap)


def for_a_model(waiting: Sequence[StoredReminder], wording: Wording) -> str:
    def line(each: StoredReminder) -> str:
        when = f"{wording.day(each.due_at)} {each.due_at.astimezone(wording.zone):%H:%M}"
        marks = [each.id, when, each.repeat, "recap" if each.since else "", each.text and data(each.text)]
        return " ".join(filter(None, marks))

    return "\n".join([HEADING, *map(line, waiting)]) if waiting else ""


def confirmation(reminder: StoredReminder, wording: Wording) -> str:
    when = wording.moment(reminder.due_at)
    when = wording.say(reminder.repeat, moment=when) if reminder.repeat else when
    return wording.say("recap_set" if reminder.since else "reminder_set", moment=when, text=reminder.text)


def message(due: Sequence[StoredReminder], wording: Wording, now: datetime, name: str | None) -> str:
    """All that are due, in one message. In a group it has the `name` of whoever asked."""

    def line(each: StoredReminder) -> str:
        times = (
            schedules.occurrences(datetime.fromisoformat(each.first), each.repeat, wording.zone) if each.repeat else ()
        )
        latest = max([each.due_at, *takewhile(lambda at: at <= now, times)])
        text = wording.say("reminder_of" if name else "reminder", text=each.text, who=name or "")
        return with_lateness(text, wording, latest, now)

    return "\n\n".join(map(line, due))


def follow_edit(tx: Tx, room: int, message: int, old: str, new: str) -> None:
    """Words that the user has replaced in their request, as when they mend a typo, are replaced in its reminder."""
    if not (own := [each for each in reminders.in_room(tx, room) if message in each.messages]):
        return
    before, after = _WORD.findall(old), _WORD.findall(new)
    for change in (each for each in Levenshtein.opcodes(before, after) if each.tag == "replace"):
        words = r"\W+".join(map(re.escape, before[change.src_start : change.src_end]))
        for each in own:
            mended = " ".join(after[change.dest_start : change.dest_end])
            each.text = re.sub(rf"\b{words}\b", mended, each.text, flags=re.IGNORECASE)
    for each in own:
        reminders.save(tx, each)


def with_lateness(text: str, wording: Wording, meant_for: datetime, now: datetime) -> str:
    return f"{text}\n{wording.say('late', moment=wording.moment(meant_for))}" if now - meant_for > LATE else text


def _sense(reminder: StoredReminder) -> tuple[object, ...]:
    return reminder.text.casefold(), reminder.due_at, reminder.repeat, reminder.since is None, reminder.thread
