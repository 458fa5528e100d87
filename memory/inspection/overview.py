"""What an operator should know of a whole hub today."""

from dataclasses import dataclass
from datetime import datetime

from akira.memory import hubs, reminders
from akira.memory.services import Services
from akira.state.inputs import Conversation
from akira.state.views import Reminder
from akira.storage import chats, directory, usage
from akira.storage import reminders as stored
from akira.storage.sql import Tx

MOST_REMINDERS = 50


@dataclass(frozen=True, slots=True)
class Failure:
    conversation: Conversation
    channel: str
    reason: str
    at: datetime


@dataclass(frozen=True, slots=True)
class Pending:
    conversation: Conversation
    reminder: Reminder


@dataclass(frozen=True, slots=True)
class Tokens:
    """Today's. The limit is on the background's."""

    replies: int
    background: int
    limit: int | None


def failures(tx: Tx, hub: str) -> list[Failure]:
    return [
        Failure(directory.conversation_of(tx, each.room, each.person), each.channel, each.reason, each.at)
        for each in chats.failures(tx, hub)
        if directory.any_id(tx, each.person)
    ]


def next_reminders(services: Services, tx: Tx, hub: str) -> list[Pending]:
    return [
        Pending(
            directory.conversation_of(tx, each.room, each.person),
            reminders.shown(services.scope_of(tx, each.room, each.person), each),
        )
        for each in stored.next_in_hub(tx, hub, MOST_REMINDERS)
    ]


def tokens(services: Services, tx: Tx, hub: str) -> Tokens:
    today = hubs.today(services, tx, hub)
    replies, background = (usage.spent(tx, hub, today, purpose) for purpose in (hubs.REPLY, hubs.BACKGROUND))
    return Tokens(replies, background, services.profile(tx, hub, None).background_tokens_per_day)
