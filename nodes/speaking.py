"""What the operator has the bot say unasked, and the pauses in which it says nothing."""

from datetime import UTC, datetime, timedelta

from akira.language import schedules
from akira.memory import reminders, summary
from akira.memory.services import NOBODY, Services
from akira.nodes.steps.receiving import new_id
from akira.privacy import gate
from akira.state.errors import InputError
from akira.state.inputs import storable
from akira.state.journal import Draft, Entry, Origin, Scope
from akira.state.views import Reminder, Repeat, WaitingChat
from akira.storage import chats, directory, handovers, jobs, journal, pending
from akira.storage.addresses import Contact
from akira.storage.jobs import Job
from akira.storage.pending import STORED, Pending
from akira.storage.sql import Tx

UNTIL_RESUMED = datetime(9000, 1, 1, tzinfo=UTC)
LISTED_UNANSWERED = timedelta(days=7)
"""A customer whom nobody has answered stays among those who wait, though the bot answers them again."""


def send(services: Services, tx: Tx, scope: Scope, text: str, kind: str = "text") -> Entry:
    """Journal a message of the bot's, and queue it on the channel on which the conversation last spoke."""
    contact = reminders.reachable(tx, _known(scope), services.now())
    entry = journal_unasked(services, tx, scope, text, contact.thread, kind=kind)
    assert entry is not None, "a conversation that can be reached has not been erased"
    queue(services, tx, scope, contact, STORED, entry)
    return entry


def journal_unasked(
    services: Services,
    tx: Tx,
    scope: Scope,
    text: str,
    thread: int,
    *,
    kind: str = "text",
    origin: Origin = "live",
    quoted: int | None = None,
) -> Entry | None:
    """A message that answers none. None if its conversation was erased."""
    now, head = services.now(), journal.head(tx, scope.room)
    draft = Draft(
        id=new_id(),
        person=scope.person,
        role="assistant",
        author=None,
        text=storable(text),
        sent_at=now,
        kind=kind,
        origin=origin,
        thread=thread,
        quoted=quoted,
    )
    admitted = gate.admit_reply(services, tx, scope, draft, None, gate.Read(*head), None)
    if admitted is None:
        return None
    entry, whole = admitted
    if entry.text != whole:
        services.whole_replies.keep(scope.room, entry.id, entry.text, whole, now)
    summary.follow(services, tx, scope, entry)
    return entry


def queue(services: Services, tx: Tx, scope: Scope, contact: Contact, errand: str, about: Entry | int = 0) -> None:
    """Put an errand in the conversation's outbox. `about` is the message to send, or a key that the errand needs."""
    now = services.now()
    row = Pending(
        room=scope.room,
        person=scope.person,
        channel=contact.channel,
        user_id=directory.any_id(tx, scope.person),
        message=about.key if isinstance(about, Entry) else about,
        reply_id=about.id if isinstance(about, Entry) else None,
        thread=contact.thread,
        address=contact.address,
        sent_at=now,
        due_at=now,
        alone=True,
        errand=errand,
    )
    pending.add(tx, row)
    jobs.schedule(tx, Job(contact.channel, scope.room, scope.person), now)


def remind(
    services: Services, tx: Tx, scope: Scope, text: str, at: datetime, repeat: Repeat | None, *, is_recap: bool
) -> Reminder:
    zone = scope.profile.zone
    first = at if at.utcoffset() is None else schedules.wall_time(at, zone)
    thread = reminders.reachable(tx, _known(scope), services.now()).thread
    draft = reminders.drafted(services, scope, text, first, repeat, thread, is_recap=is_recap)
    return reminders.shown(scope, reminders.keep(services, tx, scope, draft))


def pause(services: Services, tx: Tx, scope: Scope, until: datetime | None) -> None:
    until = until and (until if until.utcoffset() is not None else schedules.instant(until, scope.profile.zone))
    if until and until <= services.now():
        raise InputError("until: that time has passed")
    if not chats.is_paused(tx, scope.room, services.now()):
        handovers.close(tx, scope.room)  # one whose time ran out
    chats.end_pause(tx, scope.room)
    chats.pause(tx, scope.room, until or UNTIL_RESUMED)
    pending.call_off(tx, scope.room)


def resume(tx: Tx, room: int) -> None:
    chats.end_pause(tx, room)
    handovers.close(tx, room)


def waiting(services: Services, hub: str) -> list[WaitingChat]:
    with services.db.read() as tx:
        return [
            WaitingChat(
                conversation=directory.conversation_of(tx, each.room, each.person),
                name=directory.speakers(tx, each.room, [each.person]).get(each.person),
                since=each.since,
                until=None if until == UNTIL_RESUMED else until or each.since,
                reason=each.reason,
            )
            for each, until in handovers.waiting(tx, hub, services.now(), services.now() - LISTED_UNANSWERED)
        ]


def _known(scope: Scope) -> Scope:
    if NOBODY in (scope.room, scope.person):
        raise InputError(reminders.NO_CHANNEL)
    return scope
