"""One person's data as JSON, in the form that `import_chat` reads back."""

from collections.abc import Iterable
from typing import Any

from pydantic_core import to_jsonable_python

from akira.memory import facts, reminders, summary
from akira.memory.notes import view as notes
from akira.memory.services import NOBODY, Services
from akira.state.journal import Entry, Scope
from akira.state.memories import StoredCardLine
from akira.storage import chats, directory, handovers, memories, removal, tool_calls
from akira.storage.sql import Tx

FORMAT = "akira-export"
VERSION = 1


def export_user(services: Services, hub: str, user: str) -> dict[str, Any]:
    with services.db.read() as tx:
        person = directory.find_person(tx, hub, user) or NOBODY
        document: dict[str, Any] = {
            "format": FORMAT,
            "version": VERSION,
            "hub": hub,
            "user": user,
            "aliases": [alias for alias in removal.user_ids(tx, person) if alias != user],
            "exported_at": services.now(),
            "conversations": [],
            "facts": [],
            "card": [],
            "notes": [],
            "tool_calls": [],
            "reminders": [],
            "handovers": [],
            "messages": [],
        }
        for room in removal.rooms_of_person(tx, hub, person):
            _, _, group = directory.describe_room(tx, room)
            _add_room(services, tx, services.scope_of(tx, room, person), group, document)
    jsonable: dict[str, Any] = to_jsonable_python(document)
    return jsonable


def _add_room(services: Services, tx: Tx, scope: Scope, group: str | None, document: dict[str, Any]) -> None:
    """In a group, the bot's replies and the mental summary may repeat other members, so they are left out."""
    entries = removal.exchanges(tx, scope.room, scope.person)
    own = [entry for entry in entries if entry.role == "user" or not scope.in_group]
    ids = {entry.key: entry.id for entry in own}
    name = next((each.name for each in directory.members(tx, scope.room) if each.person == scope.person), None)
    picture = None if scope.in_group else summary.current(services, tx, scope)
    document["conversations"].append({"group": group, "name": name, "summary": picture})
    document["facts"] += [{"group": group, **to_jsonable_python(fact)} for fact in facts.listed(services, tx, scope)]
    document["card"] += [
        {"group": group, "id": line.id, "kind": line.kind, "text": line.text, "said_at": line.said_at}
        | {"sources": [ids[line.message]], "origin": line.origin, "current": line.is_current}
        for line in memories.of_person(tx, scope.room, StoredCardLine, scope.person)
        if line.text and line.message in ids
    ]
    document["notes"] += [{"group": group, **to_jsonable_python(note)} for note in notes.own(tx, scope)]
    document["tool_calls"] += [
        {"tool": call.name, "made_at": call.made_at, "arguments": call.arguments, "result": call.result}
        for call in tool_calls.of(tx, scope)
        if not scope.in_group
    ]
    document["reminders"] += [{"group": group, **to_jsonable_python(each)} for each in reminders.listed(tx, scope)]
    if handover := handovers.of(tx, scope):
        reason = None if scope.in_group else handover.reason
        document["handovers"].append({"group": group, "since": handover.since, "reason": reason})
    document["messages"] += [_record(entry, document["user"], group, ids) for entry in own]


def _record(entry: Entry, user: str, group: str | None, own_ids: dict[int, str]) -> dict[str, Any]:
    quoted = own_ids.get(entry.quoted or NOBODY)
    # A bridge's metadata often holds the quoted message, which is someone else's.
    quotes_another = bool(entry.quote or entry.quoted) and quoted is None
    return {
        "id": entry.id,
        "group": group,
        "role": entry.role,
        "author": entry.author and user,
        "user": user,
        "name": entry.name,
        "text": entry.text,
        "sent_at": entry.sent_at,
        "kind": entry.kind,
        "origin": entry.origin,
        "forwarded": entry.forwarded,
        "metadata": {} if quotes_another else entry.metadata,
        "quote": quoted and {"message_id": quoted},
        "answers": own_ids.get(entry.answers or NOBODY),
    }


def whereabouts(databases: Iterable[Services], name: str, *, is_group: bool) -> list[tuple[str, str]]:
    """Each hub that has this user or group, with the id there: a channel may have put a prefix before it."""
    found = []
    for services in databases:
        with services.db.read() as tx:
            for hub, prefix in {(hub, "") for hub in removal.hubs(tx)} | chats.prefixes(tx):
                if removal.has_alias(
                    tx, (directory.group_mark if is_group else directory.user_mark)(tx, hub, prefix + name)
                ):
                    found.append((hub, prefix + name))
    return sorted(found)
