"""Storing checked notes, listing them, and taking them back with their messages."""

from collections.abc import Sequence

from akira.memory.notes.checks import Checked
from akira.memory.notes.grounding import terms_of
from akira.memory.services import Services
from akira.state.journal import WHOLE_ROOM, Entry, Scope
from akira.state.notes import CONDENSED, Note, NoteBody, StoredNote
from akira.storage import jobs, journal, vectors
from akira.storage import notes as stored
from akira.storage.jobs import Job
from akira.storage.packed import batches
from akira.storage.sql import Tx

MOST_RESTORED = 20
"""How many notes return to the digest when a line that stood for them goes."""


def keep(tx: Tx, scope: Scope, notes: Sequence[Checked]) -> list[Checked]:
    """Store those that are new, and return them. Messages that are read again may still have some of their notes."""
    keys = {entry.key for note in notes for entry in note.cited}
    noted = [set(each) for each in stored.cited(tx, stored.resting_on(tx, scope.room, keys, citing=True)).values()]
    fresh = [note for note in notes if not any({entry.key for entry in note.cited} <= each for each in noted)]
    for note in fresh:
        key = stored.add(tx, scope.room, note.body, [entry.key for entry in note.cited], note.borrowed)
        _index(tx, scope, key, note.body)
        if note.replaces:
            stored.mark_replaced(tx, scope.room, note.replaces.key, by=key)
            # A condensed line may give the old value, and nothing in it would say that it is old.
            behind = stored.cited(tx, [note.replaces.key])[note.replaces.key]
            lines = stored.by_keys(tx, scope, stored.resting_on(tx, scope.room, behind))
            stored.remove(tx, scope.room, [line.key for line in lines if line.kind == CONDENSED])
    return fresh


def remove(services: Services, tx: Tx, scope: Scope, entries: Sequence[Entry]) -> None:
    """Drop the notes and condensed lines that rest on these messages. What else the notes cited is read again."""
    doomed = stored.resting_on(tx, scope.room, [entry.key for entry in entries])
    if not doomed:
        return
    cited = {key for keys in stored.cited(tx, doomed).values() for key in keys}
    stored.set_in_log(tx, scope.room, stored.condensed_into(tx, scope.room, doomed, MOST_RESTORED), in_log=True)
    stored.remove(tx, scope.room, doomed)
    vectors.remove(tx, scope.room, "note", doomed)
    stored.ask_reread(tx, scope.room, cited - {entry.key for entry in entries})
    jobs.schedule(tx, Job("notes", scope.room, WHOLE_ROOM), services.now())


def reindex(tx: Tx, scope: Scope) -> None:
    """Index the room's notes anew, in the language that it has now."""
    for note in stored.of_room(tx, scope.room):
        _index(tx, scope, note.key, note)


def listed(tx: Tx, scope: Scope, limit: int) -> list[Note]:
    """The latest notes, oldest first."""
    return _shown(tx, scope, stored.latest(tx, scope, limit)[::-1])


def own(tx: Tx, scope: Scope) -> list[Note]:
    """The notes that may be exported to the scope's person: in a group, those that rest on their own words alone."""
    found = stored.of_room(tx, scope.room)
    others = stored.resting_on_others(tx, scope.room, scope.person) if scope.in_group else set()
    return _shown(tx, scope, [note for note in found if note.key not in others])


def _shown(tx: Tx, scope: Scope, notes: Sequence[StoredNote]) -> list[Note]:
    cited = stored.cited(tx, [note.key for note in notes])
    ids = {
        entry.key: entry.id
        for batch in batches({key for keys in cited.values() for key in keys})
        for entry in journal.by_keys(tx, scope, batch)
    }
    return [
        Note(
            id=note.id,
            kind=note.kind,
            text=note.text,
            author=note.author,
            said_at=note.said_at,
            sources=tuple(ids[key] for key in cited[note.key] if key in ids),
            replaced_by=f"n{note.replaced_by}" if note.replaced_by else None,
        )
        for note in notes
        if note.kind != CONDENSED
    ]


def _index(tx: Tx, scope: Scope, key: int, body: NoteBody) -> None:
    stored.index(tx, scope.room, body.member, key, terms_of(f"{body.text} {body.words}", scope.profile.language))
