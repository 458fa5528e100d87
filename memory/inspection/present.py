"""What a traced id stands for now. None is an item that was removed, or is no longer this member's to read."""

from datetime import datetime
from typing import NamedTuple

from akira.memory import episodes, knowledge
from akira.memory.notes import view as notes
from akira.memory.services import Services
from akira.state.journal import WHOLE_ROOM, Entry, Scope
from akira.state.memories import StoredFact, StoredNote
from akira.storage import directory, journal, memories
from akira.storage import episodes as stored_episodes
from akira.storage import knowledge as stored_knowledge
from akira.storage.sql import Tx


class Present(NamedTuple):
    id: str
    text: str
    author: str | None = None
    at: datetime | None = None
    person: int | None = None
    tags: tuple[str, ...] = ()


def of_message(entry: Entry | None) -> Present | None:
    return Present(entry.id, entry.text, entry.speaker, entry.sent_at, entry.person) if entry else None


def of_id(services: Services, tx: Tx, scope: Scope, kind: str, item_id: str) -> Present | None:
    match kind:
        case "message":
            return of_message(journal.by_id(tx, scope, item_id))
        case "fact":
            return _fact(tx, scope, item_id)
        case "episode":
            return _episode(tx, scope, item_id)
        case "note":
            return _note(tx, scope, item_id)
    return _entity(services, tx, scope, item_id)


def _note(tx: Tx, scope: Scope, note_id: str) -> Present | None:
    for note in notes.by_keys(tx, scope, StoredNote.keys_for(note_id)):
        return Present(note_id, note.text, note.author, note.said_at, note.person)
    return None


def _fact(tx: Tx, scope: Scope, fact_id: str) -> Present | None:
    for fact in memories.by_ids(tx, scope.room, StoredFact, [fact_id]):
        if scope.member in (WHOLE_ROOM, fact.person):
            author = directory.speakers(tx, scope.room, [fact.person]).get(fact.person)
            return Present(fact_id, fact.text, author, fact.said_at, fact.person, fact.tags)
    return None


def _episode(tx: Tx, scope: Scope, episode_id: str) -> Present | None:
    for episode in stored_episodes.by_keys(tx, scope.room, scope.member, [int(episode_id.removeprefix("e"))]):
        return Present(episode_id, episodes.account_of(tx, scope.room, episode).text, at=episode.started_at)
    return None


def _entity(services: Services, tx: Tx, scope: Scope, entity_id: str) -> Present | None:
    """An entity's id is its folded name, so a search for that describes it as a prompt would."""
    for item in knowledge.search(services, tx, scope, entity_id, limit=1):
        if item.id == entity_id:
            return Present(entity_id, item.text)
    # A search passes over a name that is also a function word, such as "nos".
    entity = stored_knowledge.by_ids(tx, scope.hub, [entity_id]).get(entity_id)
    return Present(entity_id, entity.name) if entity else None
