"""Draws the card's lines from messages by the learned signals, and closes those that a later message ends."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from akira.language import words
from akira.language.reading import read
from akira.language.terms import listed
from akira.language.tokens import without_bot
from akira.memory import changes, facts
from akira.memory.quoting import clipped
from akira.state.journal import Entry, Scope
from akira.state.memories import StoredCardLine, span_in
from akira.state.views import CardKind
from akira.storage import journal, memories
from akira.storage.sql import Tx

SIGNALS: dict[CardKind, str] = {
    "address": "card_address",
    "instruction": "card_instruction",
    "limit": "card_limit",
    "promise": "promise",
    "relation": "relation",
}
IN_PRIVATE: dict[CardKind, float] = {
    "address": 0.7,
    "instruction": 0.75,
    "limit": 0.6,
    "promise": 0.9,
    "relation": 0.93,
}
"""The probability from which a sentence is a line of each kind. A sentence is of the first kind that it reaches."""
TO_THE_BOT: dict[CardKind, float] = {**IN_PRIVATE, "address": 0.5, "instruction": 0.55, "limit": 0.5}
AMONG_MEMBERS: dict[CardKind, float] = {**IN_PRIVATE, "address": 0.97, "instruction": 0.97}
"""In a group, what is said to the bot is far likelier to instruct it than what members say to one another."""
SURE = 0.85
"""What a question or one sentence of several needs, and a name to replace another."""
LIKELY = 0.5
FEWEST_TERMS: dict[CardKind, int] = {"address": 1, "instruction": 1, "limit": 1, "promise": 3, "relation": 2}
"""A line with fewer telling words cannot be understood alone."""
LONGEST_LINE = 240
SENTENCES_READ = 12
MOST_FROM_A_MESSAGE = 3
MOST_COMPARED = 40
"""Of one person's lines of one kind. A card shows far fewer."""
KEPT = 0.7
"""The probability from which a message says that a promise is done."""
ENDED_SUBJECT = 0.25
"""The share of terms that a line has in common with the message that ends it."""


def learn(tx: Tx, scope: Scope, entries: Sequence[Entry]) -> None:
    """Draw lines from messages of the scope's room, and close those that they end. Doing it twice adds nothing."""
    for entry in (entry for entry in entries if entry.is_evidence):
        if entry.role == "user" and _close_ended(tx, scope, entry):
            continue
        _draw(tx, scope, entry, _thresholds(tx, scope, entry))
        if scope.in_group and entry.answers and (asked := journal.by_key(tx, scope, entry.answers)):
            _draw_answered(tx, scope, asked)


def add(tx: Tx, scope: Scope, draft: StoredCardLine, confidence: float) -> None:
    """Store a line in place of its author's earlier ones that it says again.

    Of promises and names the latest matter most; of the rest, the surest.
    """
    weight = draft.said_at.timestamp() if draft.kind in ("promise", "address") else confidence
    draft = replace(draft, slot=draft.kind, weight=weight)
    replaced = [
        line
        for line in _current(tx, scope, draft.person, draft.kind)
        if line.said_at <= draft.said_at and line.message != draft.message and line.by_bot == draft.by_bot
        if _replaces(draft, confidence, line.text)
    ]
    memories.replace(tx, replaced, memories.add(tx, scope.room, draft, [draft.source]))


def of_messages(tx: Tx, room: int, keys: Collection[int]) -> list[StoredCardLine]:
    """The lines that were drawn from these messages, ended ones too."""
    return [line for _, line in memories.from_messages(tx, room, StoredCardLine, keys)]


def _current(tx: Tx, scope: Scope, person: int, kind: CardKind) -> list[StoredCardLine]:
    return memories.weightiest(tx, scope.room, StoredCardLine, person, {kind: MOST_COMPARED})


def _replaces(draft: StoredCardLine, confidence: float, earlier: str) -> bool:
    """In doubt both stay, with their dates. A second allergy is worded much as the first, and so is a second rule."""
    is_new_name = draft.kind == "address" and confidence >= SURE
    return is_new_name or set(read(earlier).terms) <= set(read(draft.text).terms)


def _thresholds(tx: Tx, scope: Scope, entry: Entry) -> Mapping[CardKind, float]:
    if not scope.in_group or entry.role != "user":
        return IN_PRIVATE
    return TO_THE_BOT if _is_to_bot(tx, scope, entry) else AMONG_MEMBERS


def _draw(tx: Tx, scope: Scope, entry: Entry, least: Mapping[CardKind, float]) -> None:
    """A user's short message is quoted whole, since its sentences lean on one another; any other by the sentence."""
    by_bot = entry.role == "assistant"
    # Telling whose words they are takes a query, so it is asked only of the few messages that would give a line.
    if not _kinds(scope, entry.said, by_bot, least) or of_messages(tx, scope.room, [entry.key]):
        return
    text = entry.text if by_bot else facts.own_words(tx, scope, [entry]).get(entry.key, "")
    is_whole = len(text) <= LONGEST_LINE and not by_bot
    for said, kind, confidence in _kinds(scope, text, by_bot, least)[: 1 if is_whole else MOST_FROM_A_MESSAGE]:
        line = text if is_whole else clipped(said, LONGEST_LINE)
        draft = StoredCardLine(
            person=entry.person,
            message=entry.key,
            kind=kind,
            text=line,
            said_at=entry.sent_at,
            by_bot=by_bot,
            span=span_in(entry.text, text if is_whole else said),
            pinned=least is TO_THE_BOT and _is_for_everyone(scope, kind, line),
        )
        add(tx, scope, draft, confidence)


def _draw_answered(tx: Tx, scope: Scope, asked: Entry) -> None:
    """The bot has answered this message of a group, so it was said to the bot even if it named nobody."""
    drawn = of_messages(tx, scope.room, [asked.key])
    memories.save(tx, *(replace(line, pinned=True) for line in drawn if _is_for_everyone(scope, line.kind, line.text)))
    if asked.is_evidence and not drawn and not _releases(scope, asked):
        _draw(tx, scope, asked, TO_THE_BOT)


def _kinds(scope: Scope, text: str, by_bot: bool, least: Mapping[CardKind, float]) -> list[tuple[str, CardKind, float]]:
    """The parts of `text` that would make a line, with their kind and its probability, the weightiest first."""
    parts = [text[start:end] for start, end in read(text).sentences[:SENTENCES_READ]]
    floors = dict.fromkeys(parts, SURE)  # the signals learnt from whole messages, and each sentence is one more chance
    if parts and len(text) <= LONGEST_LINE and not by_bot:
        floors[text] = 0
    found = [(said, *best) for said, floor in floors.items() if (best := _kind(scope, said, by_bot, least, floor))]
    return sorted(found, key=lambda each: (list(SIGNALS).index(each[1]), -each[2]))


def _kind(
    scope: Scope, said: str, by_bot: bool, least: Mapping[CardKind, float], floor: float
) -> tuple[CardKind, float] | None:
    reading = read(without_bot(said, scope.profile.bot_names))
    floor = SURE if reading.is_question else floor
    kinds: Iterable[CardKind] = ["promise"] if by_bot else least
    likely = ((kind, reading.signals[SIGNALS[kind]]) for kind in kinds if len(reading.terms) >= FEWEST_TERMS[kind])
    return next(((kind, p) for kind, p in likely if p >= max(least[kind], floor)), None)


def _is_for_everyone(scope: Scope, kind: CardKind, said: str) -> bool:
    """A wish that is put to a group's bot is the group's, unless its sender speaks of themself."""
    said = without_bot(said, scope.profile.bot_names)
    is_personal = not listed("first_person").isdisjoint(words(said))
    return kind == "instruction" and (not is_personal or read(said).signals["card_everyone"] >= SURE)


def _is_to_bot(tx: Tx, scope: Scope, entry: Entry) -> bool:
    """Whether a group's message names the bot or replies to it."""
    quoted = journal.by_key(tx, scope, entry.quoted) if entry.quoted else None
    return without_bot(entry.text, scope.profile.bot_names) != entry.text or bool(quoted and quoted.role == "assistant")


def _close_ended(tx: Tx, scope: Scope, entry: Entry) -> bool:
    """Close what this message takes back, withdraws or says is done. True if it withdrew an instruction."""
    taken_back = facts.retracted(tx, replace(scope, person=entry.person), entry)
    jokes = of_messages(tx, scope.room, [taken_back.key]) if taken_back else []
    is_kept = read(entry.said).signals["kept"] >= KEPT and not entry.forwarded
    kept = _on_its_subject(tx, scope, entry, "promise") if is_kept else []
    withdrawn = _on_its_subject(tx, scope, entry, "instruction") if _releases(scope, entry) else []
    changes.end(tx, scope.room, entry, [line for line in (*jokes, *kept, *withdrawn) if line.is_current])
    return bool(withdrawn)


def _releases(scope: Scope, entry: Entry) -> bool:
    reading = read(without_bot(entry.said, scope.profile.bot_names))
    return reading.signals["card_release"] >= LIKELY and not (entry.forwarded or reading.is_question)


def _on_its_subject(tx: Tx, scope: Scope, entry: Entry, kind: CardKind) -> list[StoredCardLine]:
    """The sender's earlier lines that the message quotes, or shares its words with."""
    earlier = (each for each in _current(tx, scope, entry.person, kind) if each.said_at < entry.sent_at)
    return [each for each in earlier if each.message == entry.quoted or overlap(each.text, entry.said) >= ENDED_SUBJECT]


def overlap(one: str, other: str) -> float:
    first, second = set(read(one).terms), set(read(other).terms)
    return len(first & second) / max(min(len(first), len(second)), 2)
