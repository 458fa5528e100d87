"""The owner's side of a hand-over: the alerts that they are sent, and their replies to those.

Neither an alert nor a reply to one is stored in the owner's room. An alert is worded from the customer's room at the
moment of sending, and a reply is remembered there.
"""

import re
from dataclasses import replace

from akira.channels.channel import Said
from akira.channels.context import Context
from akira.channels.delivery import Delivery
from akira.channels.formatting import literal
from akira.language.wording import Wording
from akira.memory.quoting import clipped
from akira.nodes import speaking
from akira.nodes.steps import handing_over
from akira.state.errors import InputError
from akira.state.inputs import Conversation, Message
from akira.state.journal import MAIN_THREAD, STAFF, Entry, Scope
from akira.storage import addresses, chats, directory, handovers, journal, tombstones
from akira.storage.addresses import Contact
from akira.storage.handovers import Handover
from akira.storage.pending import ALERT
from akira.storage.sql import Tx

SIGN = "🔔"
"""How an alert begins. A quote of one is known by it even where the platform never gave the alert's id."""
LONGEST_SHOWN = 600
LOOKED_BACK = 40
_RESUME = re.compile(r"\s*/(?:resume|retomar)(?:@\w+)?\s*", re.IGNORECASE)


def note_waiting(context: Context, tx: Tx, scope: Scope) -> None:
    """A customer has written during a pause. If they wait for the owner, it is passed on when their burst ends."""
    handover = handovers.of(tx, scope) if scope.profile.owner else None
    if handover and handover.is_open and handing_over.may_alert(handover, context.services.now()):
        handovers.save(tx, replace(handover, is_due=True))
        context.schedule(tx, scope.room, scope.person, context.after(context.settings.burst_seconds))


def note_aside(context: Context, tx: Tx, scope: Scope, contact: Contact) -> None:
    """An owner who writes to the bot while a customer waits may believe that they are answering that customer."""
    is_owners = not scope.in_group and handing_over.is_owner(tx, scope)
    if is_owners and any(each.unanswered for each in _paused(context, tx, scope.hub)):
        speaking.queue(context.services, tx, scope, contact, "not_passed_on")


def queue_alert(context: Context, scope: Scope) -> None:
    services, owner = context.services, scope.profile.owner
    if owner is None:
        return
    with services.db.read() as tx:
        if not ((handover := handovers.of(tx, scope)) and handover.is_due):
            return
    with services.db.write(alone=True) as tx:
        handover, own, now = handovers.of(tx, scope), addresses.find(tx, scope), services.now()
        if handover is None or own is None or not handover.is_due:
            return
        owners = services.enter(tx, Conversation(user=owner, hub=scope.hub))
        # An owner who has never written is reached through the customer's channel.
        guessed = context.channel.address_of(owner.removeprefix(context.settings.id_prefix), own.address)
        contact = addresses.find(tx, owners) or (guessed and Contact(MAIN_THREAD, context.job, guessed, now))
        latest = journal.head(tx, scope.room).position
        if contact and not owners.erased:
            contact = contact._replace(address=contact.address | {"shows": [handover.told_to + 1, latest]})
            speaking.queue(services, tx, owners, contact, ALERT, handover.key)
        else:
            context.note_failure(tx, scope, "the owner could not be alerted: they have to write to the bot once")
            chats.end_pause(tx, scope.room)
        count = handover.unanswered % handing_over.MOST_ALERTS + 1
        handovers.save(tx, replace(handover, is_due=False, told_to=latest, unanswered=count, alerted_at=now))


class Alert(Delivery):
    def _text(self, tx: Tx, scope: Scope) -> str:
        handover = handovers.by_key(tx, scope.hub, self.row.message)
        if handover is None or not handover.is_open or not handing_over.is_owner(tx, scope):
            return ""
        theirs, (first, last) = self._services.scope_of(tx, handover.room, handover.person), self.row.address["shows"]
        latest = reversed(journal.latest_of_person(tx, theirs, LOOKED_BACK))
        said = [each for each in latest if each.role == "user" and first <= each.position <= last]
        wording = Wording.first_of(scope.profile.zone, scope.profile.language)
        lines = [f"{SIGN} {wording.say('alert', who=literal(_who(tx, handover)))}"]
        lines += [wording.say("alert_reason", text=literal(handover.reason))] if handover.reason else []
        lines += [f"“{literal(_shown(each))}”" for each in said[-handing_over.MOST_SHOWN :]]
        lines += [wording.say("alert_last")] * (handover.unanswered >= handing_over.MOST_ALERTS)
        return "\n\n".join([*lines, wording.say("alert_help")])

    def _give_up(self, refusal: str | None) -> None:
        """If nobody can be called, the bot is better than silence."""
        super()._give_up(refusal)
        with self._services.db.write() as tx:
            if refusal and (handover := handovers.by_key(tx, self._context.settings.hub, self.row.message)):
                chats.end_pause(tx, handover.room)

    def _note_id(self, tx: Tx, scope: Scope, sent_id: str) -> None:
        super()._note_id(tx, scope, sent_id)
        _tie(tx, scope, sent_id, handovers.by_key(tx, scope.hub, self.row.message))


def takes(context: Context, conversation: Conversation, said: Said, message: Message) -> bool:
    """If this is the owner's reply to an alert, or their command, carry it out and say so."""
    services, is_command = context.services, _RESUME.fullmatch(message.text) is not None
    if conversation.group or message.forwarded or not (message.quote or is_command):
        return False
    with services.reading(conversation) as (tx, scope):
        if not (_quotes_an_alert(tx, scope, message) or (is_command and handing_over.is_owner(tx, scope))):
            return False
    with services.writing(conversation, alone=True) as (tx, scope):
        if tombstones.among(tx, scope.room, [buried := tombstones.of_id(tx, str(message.id))]):
            return True
        tombstones.add(tx, scope.room, [buried])
        contact = Contact(journal.thread_key(tx, message.thread), context.job, said.address, services.now())
        addresses.note(tx, scope, contact)
        handover = _meant(context, tx, scope, message)
        _tie(tx, scope, str(message.id), handover)
        if notice := _carry_out(context, tx, handover, said, is_command=is_command):
            speaking.queue(services, tx, scope, contact, notice)
    return True


def _quotes_an_alert(tx: Tx, scope: Scope, message: Message) -> bool:
    if (quote := message.quote) is None:
        return False
    if quote.message_id and tombstones.among(tx, scope.room, [handovers.mark_of(tx, scope.room, quote.message_id)]):
        return True
    is_known = quote.message_id and journal.key_of(tx, scope.room, quote.message_id)
    return (quote.text or "").startswith(SIGN) and not is_known and handing_over.is_owner(tx, scope)


def _meant(context: Context, tx: Tx, scope: Scope, message: Message) -> Handover | None:
    """That of the alert which is quoted. Without a quote, it is the only one that waits."""
    if not handing_over.is_owner(tx, scope):
        return None
    if message.quote:
        return handovers.by_alert(tx, scope.hub, scope.room, message.quote.message_id or "")
    waiting = _paused(context, tx, scope.hub)
    return waiting[0] if len(waiting) == 1 else None


def _paused(context: Context, tx: Tx, hub: str) -> list[Handover]:
    now = context.services.now()
    return [each for each, _ in handovers.waiting(tx, hub, now, alerted_since=now)]


def _carry_out(context: Context, tx: Tx, handover: Handover | None, said: Said, *, is_command: bool) -> str | None:
    """Returns the notice that the owner is to get, if any."""
    services, message = context.services, said.message
    if handover is None:
        return "chat_gone" if message.quote else "which_chat"
    if is_command:
        speaking.resume(tx, handover.room)
        return "resumed"
    if message.kind != "text" or said.view_once or not message.text.strip():
        return "text_only"
    theirs = services.scope_of(tx, handover.room, handover.person)
    has_news = any(
        each.role == "user" and each.position > handover.told_to for each in journal.latest_of_person(tx, theirs, 1)
    )
    try:
        speaking.send(services, tx, theirs, message.text, STAFF)
    except InputError:
        return "out_of_reach"
    is_due = has_news and handover.is_open and chats.is_paused(tx, theirs.room, services.now())
    handovers.save(tx, replace(handover, is_open=True, is_due=is_due, unanswered=0, reason=None))
    handing_over.prolong(services, tx, theirs)
    return None


def _tie(tx: Tx, scope: Scope, message_id: str, handover: Handover | None) -> None:
    """The owner's room keeps only a mark, by which a reply is known for one even after the customer's erasure."""
    tombstones.add(tx, scope.room, [handovers.mark_of(tx, scope.room, message_id)])
    if handover:
        handovers.add_alert(tx, handover, scope.room, message_id)


def _who(tx: Tx, handover: Handover) -> str:
    user, group = directory.any_id(tx, handover.person), directory.describe_room(tx, handover.room)[2]
    name = directory.speakers(tx, handover.room, [handover.person]).get(handover.person, user)
    return f"{name} ({' @ '.join(filter(None, [user, group]))})" if group or name != user else user


def _shown(entry: Entry) -> str:
    return (
        clipped(entry.text, LONGEST_SHOWN) if entry.kind == "text" else f"[{entry.kind}] {entry.text[:LONGEST_SHOWN]}"
    )
