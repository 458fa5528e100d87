"""The one gate into the journal. Whatever was removed stays out, whoever brings it back and by whichever way.

A user's message, a reply and an import's lines each have a function here, and nothing else stores a message. What is
derived in the background passes the same check through `Services.unless_removed`, which the worker applies.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from akira.memory import intake
from akira.memory.intake import Taken, Tied
from akira.memory.services import NOBODY, Services
from akira.privacy import off_record
from akira.privacy.clues import terms_and_codes
from akira.privacy.echoes import Echoes
from akira.privacy.sweeping import announce, scrub, sweep
from akira.state.inputs import Conversation
from akira.state.journal import WHOLE_ROOM, Draft, Entry, Scope
from akira.storage import directory, journal, tombstones
from akira.storage.sql import Tx


class Read(NamedTuple):
    """When the writer of a reply read the room."""

    position: int
    """That of the message which began the turn."""
    revision: int = 0
    """The room's revision then, where that is known. It saves a query."""


class Imported(NamedTuple):
    """What the gate needs to know of a line that the room does not have."""

    draft: Draft
    user: str
    """Whose exchange it is."""
    is_edited: bool
    is_repeat: bool
    """The file has the same text in the same minute once more, and a tombstone was that line's."""


def admit_message(
    services: Services, tx: Tx, scope: Scope, draft: Draft, *, by_line: bool, is_command: Callable[[Draft], bool]
) -> Taken | None:
    """Store a user's message, unless it was removed before. `by_line` also knows it by its minute and text."""
    now, person = services.now(), draft.person
    edited, covered = tombstones.of_early_edit(tx, person, draft.id), off_record.next_mark(tx, person, now)
    marks = [tombstones.of_id(tx, draft.id), edited, covered]
    if by_line:
        marks.append(tombstones.of_line(tx, journal.fingerprint(tx, draft), 1))
    found = tombstones.among(tx, scope.room, marks)
    if found - {edited, covered}:
        return None
    if edited in found:
        if (text := tombstones.take_early_edit(tx, scope.room, person, draft.id)) is None:
            return None
        tombstones.add(tx, scope.room, [tombstones.of_text(tx, draft)])
        draft = replace(draft, text=text, metadata={})  # a bridge's metadata holds the first wording
    if found:
        announce(services, tx, scope.room)  # the run's checkpoint will have the text as it came
    off_record.note_cover(tx, scope.room, draft, now, was_covered=covered in found)
    if not off_record.is_asked(draft) and is_command(draft):
        draft = replace(draft, origin="command")
    elif covered in found or off_record.is_asked(draft):
        draft = off_record.placeholder(draft)
    if scope.erased:
        directory.restore(tx, scope.erased)
    return intake.take(services, tx, scope, _with_safe_quotes(tx, scope, [draft]))


def admit_reply(
    services: Services,
    tx: Tx,
    scope: Scope,
    draft: Draft,
    asked: Entry | None,
    read: Read,
    public: Callable[[], str] | None,
) -> tuple[Entry, str] | None:
    """Store a reply less secrets and whatever was removed since `read`. Returns it with the text to send, or None.

    `asked` is the message that it follows, as the journal has it now.
    """
    if asked is None and scope.erased:
        return None
    is_late = journal.removed_since(tx, scope.room, read.revision)
    if is_late and (since := tombstones.removals_since(tx, scope.room, read.position)):
        echoes = Echoes.of_earlier(tx, scope, since)
        if asked is None and echoes.room_is_gone:
            return None
        draft = echoes.without(draft, spared=terms_and_codes(asked.text) if asked else set())
    if asked and off_record.is_placeholder(asked):
        kept = off_record.placeholder(draft)
    else:
        kept = replace(draft, text=services.redactor(scope.profile)(draft.text, public))
    return intake.take(services, tx, scope, [kept]).entries[0], draft.text


def less_removed(tx: Tx, scope: Scope, text: str, read: Read) -> str:
    """A model's text that is stored outside the journal, less whatever was removed since `read`."""
    since = tombstones.removals_since(tx, scope.room, read.position)
    if not (since and journal.removed_since(tx, scope.room, read.revision)):
        return text
    return Echoes.of_earlier(tx, scope, since).without_in(text, scope.person, [])


def may_import(tx: Tx, scope: Scope, lines: Sequence[Imported]) -> list[bool]:
    """For each line, whether it may be stored. The importer has paired lines with the exact tombstones already."""
    people = {user: directory.find_person(tx, scope.hub, user) or NOBODY for user in {line.user for line in lines}}
    whole_room = tombstones.of_member(tx, scope.room, WHOLE_ROOM)
    erasures = {
        user: (directory.user_mark(tx, scope.hub, user), tombstones.of_member(tx, scope.room, person), whole_room)
        for user, person in people.items()
    }
    cutoffs = tombstones.cutoffs_of(tx, {mark for marks in erasures.values() for mark in marks})
    has_removals = journal.removed_since(tx, scope.room, 0)
    marks = [_loose_marks(tx, line, people[line.user]) if has_removals else [] for line in lines]
    buried = tombstones.among(tx, scope.room, {mark for own in marks for mark in own})
    return [
        buried.isdisjoint(own)
        and not any(line.draft.sent_at <= cutoffs[mark] for mark in erasures[line.user] if mark in cutoffs)
        for line, own in zip(lines, marks, strict=True)
    ]


def admit_lines(
    services: Services,
    tx: Tx,
    scope: Scope,
    room: Conversation,
    drafts: Sequence[Draft],
    occurrences: Sequence[int],
    tied: Tied,
) -> list[Entry]:
    """Store lines that `may_import` has passed in this transaction."""
    for author in sorted({draft.author for draft in drafts if draft.author}):
        directory.restore(tx, room.model_copy(update={"user": author}))
    entries = intake.take(services, tx, scope, _with_safe_quotes(tx, scope, drafts), occurrences, tied).entries
    journal.revise(tx, scope.room, only_added=True)
    return entries


def check_checkpoint(services: Services, scope: Scope, revision: int, thread_id: str) -> None:
    """After a run that began at `revision` has saved its checkpoint: delete that, if it holds what was removed."""
    with services.db.read() as tx:
        is_outdated = journal.removed_since(tx, scope.room, revision)
        is_erased = scope.erased is not None and services.find(tx, scope.erased).erased is not None
    if is_erased:  # the run brought only a message that was removed before, and the checkpoint has their id
        sweep(services, [scope.room], unbind=lambda thread: thread.id == thread_id)
    elif is_outdated:
        services.db.checkpointer.delete_thread(thread_id)
        scrub(services)


def _loose_marks(tx: Tx, line: Imported, person: int) -> list[bytes]:
    """The tombstones that know a line in another time zone or, if it was edited, in another wording."""
    if line.is_repeat:
        return []
    draft = replace(line.draft, person=person)
    marks = [tombstones.of_text(tx, draft, later) for later in (-1, 0, 1)]
    return [*marks, tombstones.of_minute(tx, draft)] if line.is_edited else marks


def _with_safe_quotes(tx: Tx, scope: Scope, drafts: Sequence[Draft]) -> list[Draft]:
    """A quote that the journal cannot place may be of a message that has left it."""
    if not any(draft.quote and draft.quoted is None for draft in drafts):
        return list(drafts)
    recent = tombstones.removals_since(tx, scope.room, 0) if journal.removed_since(tx, scope.room, 0) else []
    echoes = Echoes.of_earlier(tx, scope, recent) if recent else None
    return [_safely_quoting(tx, scope, each, echoes) if each.quote and not each.quoted else each for each in drafts]


def _safely_quoting(tx: Tx, scope: Scope, draft: Draft, echoes: Echoes | None) -> Draft:
    """Where a quote loses its text, the metadata goes too: a bridge puts the quoted message there."""
    quote = draft.quote or {}
    message_id, author, text = quote.get("message_id"), quote.get("author_id"), quote.get("text")
    if author and directory.is_erased(tx, scope.hub, author):
        return replace(draft, quote=None, metadata={})
    was_removed = message_id and tombstones.among(tx, scope.room, [tombstones.of_id(tx, message_id)])
    if was_removed or (text and off_record.is_asked_in(text)):
        return replace(draft, quote={"message_id": message_id} if message_id else None, metadata={})
    if echoes is None:
        return draft
    blanked = echoes.without(draft, spared=terms_and_codes(draft.text))
    return replace(draft, quote=blanked.quote, metadata=blanked.metadata)
