"""The tool with which a model sets, lists, changes and cancels the reminders of the user whom it is answering."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import Annotated, Any, Literal, get_args

from langchain_core.tools import BaseTool, ToolException
from pydantic import BeforeValidator, ConfigDict, Field

from akira.language import schedules
from akira.language.terms import terms
from akira.language.wording import Wording
from akira.memory import card, reminders
from akira.memory.lookups import our_tool
from akira.memory.lookups.tools import ToolArguments
from akira.memory.quoting import defused
from akira.nodes.run import RunContext
from akira.privacy import gate
from akira.state.errors import InputError, naming_the_field
from akira.state.journal import Entry, Scope
from akira.state.views import Repeat
from akira.storage import journal
from akira.storage import reminders as stored
from akira.storage.reminders import StoredReminder
from akira.storage.sql import Tx

NAME = "reminders"
LOOKED_BACK = 6
"""A request may take several messages, as when the bot has to ask for the time."""

Action = Literal["set", "list", "change", "cancel"]

_DESCRIPTION = (
    "Set, list, change or cancel this user's own reminders, which are sent to this chat. Set one only if they ask to "
    "be reminded, or for a recap of the chat at a set time. Ask them if the day or time is missing or unclear. "
    "day: today, tomorrow, a weekday in English (the nearest, even today) or YYYY-MM-DD. time: HH:MM. in_minutes: "
    "from now. text: what to tell them, in their words. For several times a day or week, set one for each. A change "
    "moves every repetition."
)
_ARGUMENTS = {
    "action": {"type": "string", "enum": list(get_args(Action))},
    **{name: {"type": "string"} for name in ("id", "text", "day", "time")},
    "in_minutes": {"type": "integer"},
    "repeat": {"type": "string", "enum": ["once", *get_args(Repeat)]},
    "recap": {"type": "boolean"},
}
_SET = "Done. This line is added to your reply, so do not repeat it: {line}"


class _Request(ToolArguments):
    model_config = ConfigDict(str_strip_whitespace=True)

    action: Action
    id: str = ""
    text: str | None = None
    day: Annotated[str, BeforeValidator(lambda given: str(given).lower())] | None = None
    at: Annotated[time | None, BeforeValidator(lambda given: str(given)[:8].zfill(5)), Field(alias="time")] = None
    in_minutes: Annotated[int, Field(gt=0, le=reminders.FURTHEST // timedelta(minutes=1))] | None = None
    repeat: Literal["once", Repeat] | None = None
    recap: bool = False


def tool_for(run: RunContext, asked: Entry, wording: Wording) -> BaseTool:
    """It takes no argument that could point it at another person or room."""

    def use(arguments: dict[str, Any]) -> str:
        try:
            with naming_the_field(), run.services.db.write(run.scope.room) as tx:
                return _carry_out(run, tx, asked, _Request(**arguments), wording)
        except InputError as error:
            raise ToolException(f"Nothing was changed. {error}") from None

    return our_tool(NAME, _DESCRIPTION, _ARGUMENTS, ["action"], use)


def confirmations(tx: Tx, scope: Scope, wording: Wording) -> list[str]:
    """The lines that end the reply which is being recorded."""
    untold = [each for each in stored.of(tx, scope) if not each.is_told]
    for each in untold:
        stored.save(tx, replace(each, is_told=True))
    return [reminders.confirmation(each, wording) for each in untold]


def leave_off_the_card(tx: Tx, scope: Scope, messages: Sequence[int], reminder_text: str) -> None:
    """The reminder stands for the request and for the bot's promise. On the card they would outlast a change."""
    about = set(terms(reminder_text))
    for line in card.of_messages(tx, scope.room, messages):
        if line.by_bot or (line.kind in ("instruction", "promise") and not about.isdisjoint(terms(line.text))):
            card.retire(tx, line)


def _carry_out(run: RunContext, tx: Tx, asked: Entry, request: _Request, wording: Wording) -> str:
    services, scope = run.services, run.scope
    if request.action == "list":
        return reminders.for_a_model(stored.of(tx, scope), wording) or "This user has no reminders here."
    if request.action == "cancel":
        reminders.cancel(tx, scope, request.id)
        return "It is cancelled."
    old = None if request.action == "set" else reminders.own(tx, scope, request.id)
    if journal.by_key(tx, scope, asked.key) is None:
        raise InputError("the user has deleted their message")
    text = gate.less_removed(tx, scope, request.text or "", gate.Read(asked.position, run.revision))
    repeat = None if request.repeat == "once" else request.repeat or (old.repeat if old else None)
    first, is_recap = _first(run, asked, request, old), old.since is not None if old else request.recap
    new = reminders.drafted(
        services, scope, text or (old.text if old else ""), first, repeat, asked.thread, is_recap=is_recap
    )
    sources = _sources(tx, scope, asked, text) if text or not old else []
    new = replace(new, messages=sources, is_told=False)
    if old:
        new = replace(new, key=old.key, since=old.since, thread=old.thread, messages=sorted({*old.messages, *sources}))
        if repeat and not (request.day or request.in_minutes):  # a new hour must not bring back a day that is done
            zone = scope.profile.zone
            midnight = datetime.combine(old.due_at.astimezone(zone).date(), time(), zone) - timedelta.resolution
            new.due_at = schedules.next_after(first, repeat, max(midnight, services.now()), zone)
    reminders.keep(services, tx, scope, new)
    leave_off_the_card(tx, scope, sources, new.text)
    return _SET.format(line=defused(reminders.confirmation(new, wording)))


def _first(run: RunContext, asked: Entry, request: _Request, old: StoredReminder | None) -> datetime:
    """The wall time that is asked for. What a change leaves out stays as it was."""
    zone = run.scope.profile.zone
    if request.in_minutes:
        return schedules.wall_time(run.services.now() + timedelta(minutes=request.in_minutes), zone)
    was = datetime.fromisoformat(old.first) if old else None
    at = request.at.replace(tzinfo=None) if request.at else was.time() if was else None
    if at is None:
        raise InputError("time: is needed, unless in_minutes is given")
    if was and not request.day:
        return datetime.combine(was.date(), at)
    try:
        return schedules.meant(request.day, at, asked.sent_at, zone)
    except ValueError:
        raise InputError("day: must be today, tomorrow, a weekday in English, or a YYYY-MM-DD that exists") from None


def _sources(tx: Tx, scope: Scope, asked: Entry, text: str) -> list[int]:
    """The message, and those of the user's just before it from which the text may have been taken."""
    words, before = set(terms(text)) - set(terms(asked.text)), journal.latest_of_person(tx, scope, LOOKED_BACK)
    return sorted({asked.key, *(each.key for each in before if each.role == "user" and words & set(terms(each.text)))})
