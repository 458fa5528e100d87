"""What a new note changes in the rest of memory: the card, and which messages correct which."""

from collections.abc import Sequence
from typing import TypeGuard, get_args

from akira.language.reading import read
from akira.memory import card
from akira.memory.notes.checks import Checked
from akira.memory.notes.grounding import terms_of
from akira.memory.notes.stretches import Stretch
from akira.memory.quoting import clipped
from akira.state.card import CardDraft, CardKind
from akira.state.journal import Scope
from akira.storage import card as stored_card
from akira.storage import corrections
from akira.storage.sql import Tx

CONFIDENCE = 0.8
"""Where a model's line ranks among those of the rules: above their doubtful ones, and below their sure ones."""


def apply(tx: Tx, scope: Scope, stretch: Stretch, notes: Sequence[Checked]) -> None:
    for note in notes:
        if note.replaces:
            _supersede(tx, scope, note, stretch.behind[note.replaces.key])
        if _is_card_kind(note.body.kind) and not stored_card.of_messages(tx, scope.room, [note.main.key]):
            draft = CardDraft(
                person=note.main.person,
                message=note.main.key,
                kind=note.body.kind,
                text=_quotation(stretch, note),
                said_at=note.main.sent_at,
                confidence=CONFIDENCE,
                by_bot=note.main.role == "assistant",
                origin="model",
            )
            card.add(tx, scope, draft)


def _supersede(tx: Tx, scope: Scope, note: Checked, older: Sequence[int]) -> None:
    """The old messages are shown with the new one from now on. A card line gives way only to its own author."""
    assert note.replaces is not None
    older = [key for key in older if key != note.main.key]
    corrections.add(tx, scope.room, note.main.key, older)
    closed = [
        line.key
        for line in stored_card.of_messages(tx, scope.room, older)
        if line.person == note.main.person and line.kind == note.replaces.kind and line.origin != "operator"
    ]
    stored_card.change(tx, scope.room, closed, closed_by=note.main.key)


def _quotation(stretch: Stretch, note: Checked) -> str:
    """The card holds people's own words, never a model's: a short message whole, or else the sentence meant."""
    text = stretch.own.get(note.main.key, note.main.text)
    if len(text) <= card.LONGEST_LINE and note.main.role == "user":
        return text
    wanted = terms_of(note.body.text, stretch.language)
    sentences = [text[start:end] for start, end in read(text).sentences]
    return clipped(max(sentences, key=lambda each: len(wanted & terms_of(each, stretch.language))), card.LONGEST_LINE)


def _is_card_kind(kind: str) -> TypeGuard[CardKind]:
    return kind in get_args(CardKind)
