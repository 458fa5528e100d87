"""Storing checked notes, with what they change on the card, and mending the log when their messages go."""

from collections.abc import Sequence, Set
from dataclasses import replace
from typing import TypeGuard, get_args

from akira.language.reading import read
from akira.memory import card, changes
from akira.memory.notes.checks import Checked
from akira.memory.notes.grounding import terms_of
from akira.memory.notes.request import Stretch
from akira.memory.notes.view import index_terms
from akira.memory.quoting import clipped
from akira.memory.services import Services
from akira.state.journal import WHOLE_ROOM, Entry, Scope
from akira.state.memories import CondensedNotes, LogLine, Source, StoredCardLine, StoredNote, span_in
from akira.state.views import CardKind
from akira.storage import episodes, jobs, memories
from akira.storage.sql import Tx

CONFIDENCE = 0.8
"""Where a model's line ranks among those of the rules: above their doubtful ones, and below their sure ones."""


MOST_RESTORED = 20
"""How many notes return to the digest when a line that stood for them goes."""


def keep(tx: Tx, scope: Scope, stretch: Stretch, notes: Sequence[Checked]) -> None:
    """Store those that are new. Messages that are read again may still have some of their notes."""
    known = _citing(tx, scope, {entry.key for note in notes for entry in note.cited})
    noted = [set(each) for each in memories.sources(tx, known, "cites").values()]
    for note in notes:
        cited = {entry.key: entry for entry in note.cited}
        if any(cited.keys() <= each for each in noted):
            continue
        sources = [Source(key, span=span_in(each.text, _sentence(stretch, note, each))) for key, each in cited.items()]
        sources += [Source(key, "borrows") for key in note.borrowed - cited.keys()]
        stored = memories.add(tx, scope.room, note.body, sources, index_terms(note.body, scope))
        if note.replaces:
            _replace(tx, scope, stretch, note.replaces, stored, note.main)
        _put_on_card(tx, scope, stretch, note)


def before_removal(services: Services, tx: Tx, scope: Scope, message_keys: Set[int]) -> None:
    """The notes that rest on these messages are about to go. What else they cite is read again."""
    doomed = {line.key: line for _, line in memories.from_messages(tx, scope.room, LogLine, message_keys)}
    if not doomed:
        return
    condensed = [key for key, line in doomed.items() if isinstance(line, CondensedNotes)]
    behind = {key for keys in memories.sources(tx, condensed, "borrows").values() for key in keys}
    returning = sorted(_citing(tx, scope, behind).items())[-MOST_RESTORED:]
    memories.save(tx, *(replace(note, pinned=True) for _, note in returning))
    cited = {key for keys in memories.sources(tx, doomed, "cites").values() for key in keys}
    episodes.ask_reread(tx, scope.room, cited - message_keys)
    jobs.schedule(tx, jobs.Job("notes", scope.room, WHOLE_ROOM), services.now())


def _citing(tx: Tx, scope: Scope, message_keys: Set[int]) -> dict[int, StoredNote]:
    tied = memories.from_messages(tx, scope.room, StoredNote, message_keys)
    return {note.key: note for source, note in tied if source.role == "cites"}


def _replace(tx: Tx, scope: Scope, stretch: Stretch, old: StoredNote, new: StoredNote, main: Entry) -> None:
    """The old messages are shown with the new one from now on. A card line gives way only to its own author."""
    memories.replace(tx, memories.by_keys(tx, scope.room, StoredNote, [old.key]), new)
    # A condensed line may give the old value, and nothing in it would say that it is old.
    condensed = memories.from_messages(tx, scope.room, CondensedNotes, stretch.behind[old.key])
    memories.remove(tx, {line.key for _, line in condensed})
    older = [key for key in stretch.behind[old.key] if key != main.key]
    changes.correct(tx, scope.room, main, older)
    lines = [line for line in card.of_messages(tx, scope.room, older) if line.is_current and line.origin != "operator"]
    changes.end(tx, scope.room, main, [line for line in lines if (line.person, line.kind) == (main.person, old.kind)])


def _put_on_card(tx: Tx, scope: Scope, stretch: Stretch, note: Checked) -> None:
    """The card holds people's own words, never a model's: a short message whole, or else the sentence meant."""
    main, kind = note.main, note.body.kind
    if not _is_card_kind(kind) or card.of_messages(tx, scope.room, [main.key]):
        return
    text = stretch.own.get(main.key, main.text)
    text = text if len(text) <= card.LONGEST_LINE and main.role == "user" else _sentence(stretch, note, main)
    line = StoredCardLine(
        person=main.person,
        message=main.key,
        span=span_in(main.text, text),
        kind=kind,
        text=clipped(text, card.LONGEST_LINE),
        said_at=main.sent_at,
        by_bot=main.role == "assistant",
        origin="model",
    )
    card.add(tx, scope, line, CONFIDENCE)


def _sentence(stretch: Stretch, note: Checked, entry: Entry) -> str:
    """The message's sentence that says most of the note."""
    text, wanted = stretch.own.get(entry.key, entry.text), terms_of(note.body.text, stretch.language)
    sentences = [text[start:end] for start, end in read(text).sentences]
    return max(sentences, key=lambda each: len(wanted & terms_of(each, stretch.language)), default=text)


def _is_card_kind(kind: str) -> TypeGuard[CardKind]:
    return kind in get_args(CardKind)
