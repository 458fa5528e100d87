"""Messages that the bot starts, reminders, and pauses."""

from dataclasses import dataclass

from fastapi import APIRouter

from akira.http.dependencies import Chat, Hub, Who
from akira.state.inputs import Id, Input, Moment, Text
from akira.state.views import Reminder, Repeat, WaitingChat

router = APIRouter(tags=["speaking first"])


class Unasked(Input):
    text: Text


class NewReminder(Input):
    text: Text = ""
    at: Moment
    """Without a zone, it is in the room's."""
    repeat: Repeat | None = None
    recap: bool = False


class Pause(Input):
    until: Moment | None = None


@dataclass(frozen=True, slots=True)
class Queued:
    message_id: str


# Those that take `Hub` are closed to bound keys: they speak as the bot, or silence it for a whole room.
@router.post("/send", status_code=202)
def send(chat: Chat, who: Who, hub: Hub, body: Unasked) -> Queued:
    """Have the bot say this on the channel on which the conversation last spoke. It is remembered as a reply."""
    return Queued(chat.send(who, body.text))


@router.post("/reminders")
def remind(chat: Chat, who: Who, hub: Hub, body: NewReminder) -> Reminder:
    """Have the bot send a text, or with `recap` the room's catch-up, at a set time."""
    return chat.remind(who, **body.model_dump())


@router.get("/reminders")
def reminders(chat: Chat, who: Who) -> list[Reminder]:
    """This user's pending reminders in this room, the soonest first."""
    return chat.reminders(who)


@router.delete("/reminders/{id}", status_code=204)
def cancel_reminder(chat: Chat, who: Who, id: Id) -> None:
    """Cancel one of this user's reminders."""
    chat.cancel_reminder(who, id)


@router.post("/pause", status_code=204)
def pause(chat: Chat, who: Who, hub: Hub, body: Pause | None = None) -> None:
    """Have the channels remember this room's messages and not answer them, until `/resume` or the time given."""
    chat.pause(who, until=body.until if body else None)


@router.post("/resume", status_code=204)
def resume(chat: Chat, who: Who, hub: Hub) -> None:
    """End the room's pause, whoever began it."""
    chat.resume(who)


@router.get("/waiting")
def waiting(chat: Chat, hub: Hub) -> list[WaitingChat]:
    """The chats that the bot has handed over to a person, the longest wait first."""
    return chat.waiting(hub=hub)
