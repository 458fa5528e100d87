"""The tool with which a model hands a chat over to a person, and how often that person is alerted."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from langchain_core.tools import BaseTool, ToolException

from akira.language.wording import Wording
from akira.memory.lookups import our_tool
from akira.memory.quoting import clipped
from akira.memory.services import Services
from akira.nodes.run import RunContext
from akira.state.inputs import storable
from akira.state.journal import Entry, Scope
from akira.storage import addresses, chats, directory, handovers, jobs, journal, pending
from akira.storage.handovers import Handover
from akira.storage.jobs import Job
from akira.storage.sql import Tx

NAME = "hand_over"
MOST_ALERTS = 3
"""About one customer, until the owner answers or ALERTS_LAPSE has passed."""
ALERTS_LAPSE = timedelta(days=1)
LONGEST_REASON = 300
MOST_SHOWN = 5
"""The customer's messages in one alert."""

_DESCRIPTION = (
    "Call a person, if the user asks for one or needs what only a person can do. The user is told, and you stay "
    "silent in this chat for a while. reason: one sentence for that person, in the chat's language."
)
_ALERTED = "A person has been alerted already and has yet to answer. Tell the user so, and help where you can."


def is_owner(tx: Tx, scope: Scope) -> bool:
    """By the sender's id, and never by a name or by what they say."""
    owner = scope.profile.owner
    return owner is not None and directory.find_person(tx, scope.hub, owner) == scope.person


def is_for(tx: Tx, scope: Scope) -> bool:
    """A pause is a whole room's, and no member may silence the bot for the others."""
    return not is_owner(tx, scope) and not (scope.in_group and len(directory.members(tx, scope.room)) > 1)


def may_alert(handover: Handover, now: datetime) -> bool:
    return handover.unanswered < MOST_ALERTS or now - (handover.alerted_at or now) > ALERTS_LAPSE


def prolong(services: Services, tx: Tx, scope: Scope) -> None:
    chats.pause(tx, scope.room, services.now() + timedelta(minutes=scope.profile.handover_minutes))


def tool_for(run: RunContext, asked: Entry) -> BaseTool:
    services, scope = run.services, run.scope

    def use(arguments: dict[str, Any]) -> str:
        reason = services.redactor(scope.profile)(storable(str(arguments.get("reason") or "")))
        with services.db.write(scope.room) as tx:
            now, contact, old = services.now(), addresses.find(tx, scope), handovers.of(tx, scope)
            if contact is None or journal.by_key(tx, scope, asked.key) is None:
                raise ToolException("The user has deleted their message, so nobody was called.")
            if old and not may_alert(old, now):
                raise ToolException(_ALERTED)
            # The alert shows what the user has said since the bot last answered them.
            answered = (each for each in journal.latest_of_person(tx, scope, MOST_SHOWN + 1) if each.role != "user")
            new = Handover(
                hub=scope.hub,
                room=scope.room,
                person=scope.person,
                since=now,
                reason=None if journal.removed_since(tx, scope.room, run.revision) else clipped(reason, LONGEST_REASON),
                told_to=min(next((each.position for each in answered), 0), asked.position - 1),
            )
            if old:
                new = replace(new, key=old.key, unanswered=old.unanswered, alerted_at=old.alerted_at)
            handovers.save(tx, new)
            prolong(services, tx, scope)
            pending.call_off(tx, scope.room, but_for=scope.person)
            jobs.schedule(tx, Job(contact.channel, scope.room, scope.person), now)
        return "A person is being called, and the user is told."

    return our_tool(NAME, _DESCRIPTION, {"reason": {"type": "string"}}, ["reason"], use)


def confirmations(tx: Tx, scope: Scope, wording: Wording) -> list[str]:
    """The line that ends the reply which is being recorded."""
    handover = handovers.of(tx, scope)
    if handover is None or handover.is_told:
        return []
    handovers.save(tx, replace(handover, is_told=True))
    return [wording.say("handed_over")] * handover.is_open
