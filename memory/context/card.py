"""The card: the few quotations that are in every prompt of a conversation, whatever is asked."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from akira.language.mentions import without_bot
from akira.language.reading import read
from akira.memory import facts
from akira.memory.quoting import clipped
from akira.state.card import CardDraft, CardKind, CardLine, StoredCardLine
from akira.state.errors import InputError
from akira.state.journal import WHOLE_ROOM, Entry, Scope
from akira.storage import card as stored
from akira.storage import excerpts, journal
from akira.storage.sql import Tx

LIKELY: dict[CardKind, float] = {"address": 0.75, "instruction": 0.55, "limit": 0.5, "promise": 0.7, "relation": 0.65}
"""The probability from which a sentence is a line of each kind. A sentence is of the first kind that it reaches."""
SURE = 0.85
"""What the bot's own words need, and a question."""
SHARES: dict[CardKind, int] = {"address": 200, "instruction": 900, "limit": 700, "relation": 450, "promise": 450}
"""The characters that each kind may take, served in this order."""
LENGTH = 2000
BY_THE_OPERATOR = 0
LINE_OVERHEAD = 25
LONGEST_LINE = 240
SENTENCES_READ = 12
MOST_FROM_A_MESSAGE = 3
FROM_EACH_OTHER_MEMBER = 2
FROM_OTHER_MEMBERS = 4
SAME_SUBJECT = 0.6
"""The share of the shorter line's terms that two lines have in common when the later replaces the earlier."""
KEPT_SUBJECT = 0.25
"""The same, for a promise and the message that says it is done."""


def learn(tx: Tx, scope: Scope, entries: Sequence[Entry]) -> None:
    """Draw lines from messages of the scope's room, and close those that they replace. Doing it twice adds nothing."""
    evidence = [entry for entry in entries if entry.is_evidence]
    # Telling whose words they are takes a query, so it is asked only of the few messages that would give a line.
    likely = {entry.key for entry in evidence if _kinds(scope, entry, entry.text)}
    own_words = facts.own_words(tx, scope, [entry for entry in evidence if entry.key in likely])
    for entry in evidence:
        text = entry.text if entry.role == "assistant" else own_words.get(entry.key, "")
        if text and entry.key in likely and not stored.of_messages(tx, scope.room, [entry.key]):
            for draft in _drafts(tx, scope, entry, text):
                add(tx, scope, draft)
        if entry.role == "user":
            _close_finished(tx, scope, entry)
        elif scope.in_group and entry.answers:  # the bot has answered it, so it was addressed to the bot
            asked = stored.of_messages(tx, scope.room, [entry.answers])
            stored.change(
                tx,
                scope.room,
                [each.key for each in asked if _is_for_everyone(each.kind, each.text)],
                for_everyone=True,
            )


def add(tx: Tx, scope: Scope, draft: CardDraft) -> None:
    """Store a line in place of its author's earlier ones on the same subject."""
    earlier = stored.open_of_kind(tx, scope.room, draft.person, draft.kind)
    replaced = [
        line.key
        for line in earlier
        if line.said_at <= draft.said_at and line.message != draft.message and line.by_bot == draft.by_bot
        if (draft.kind == "address" and draft.confidence >= SURE) or _overlap(line.text, draft.text) >= SAME_SUBJECT
    ]
    stored.change(tx, scope.room, replaced, closed_by=draft.message)
    stored.add(tx, scope.room, draft)


def lines(tx: Tx, scope: Scope) -> list[StoredCardLine]:
    """The conversation's card, oldest line first. It depends on no question, so a provider can cache it."""
    everyones = scope.in_group and scope.member == WHOLE_ROOM and scope.profile.group_instructions
    found = stored.open_lines(tx, scope.room, scope.person, everyones=everyones)
    found.sort(key=lambda line: (line.origin == "operator", _rank(line), line.key), reverse=True)
    chosen, left, others = [], LENGTH, Counter[int]()
    for kind, share in SHARES.items():
        # The asker's own lines come first, so that other members cannot crowd them out.
        for line in sorted((each for each in found if each.kind == kind), key=lambda each: each.person != scope.person):
            size, is_own = len(line.text) + LINE_OVERHEAD, line.person == scope.person
            has_place = is_own or (others[line.person] < FROM_EACH_OTHER_MEMBER and others.total() < FROM_OTHER_MEMBERS)
            if has_place and (size <= min(share, left) or share == SHARES[kind]):
                chosen.append(line)
                share, left = share - size, left - size
                others[line.person] += not is_own
    return sorted(chosen, key=lambda line: (line.said_at, line.key))


def listed(tx: Tx, scope: Scope) -> list[CardLine]:
    """The card as callers see it."""
    shown = lines(tx, scope)
    sources = excerpts.by_keys(tx, scope, {line.message for line in shown})
    return [
        CardLine(
            id=line.id,
            kind=line.kind,
            text=line.text,
            author=source.speaker,
            said_at=line.said_at,
            sources=(source.id,),
            origin=line.origin,
        )
        for line in shown
        if (source := sources.get(line.message))
    ]


def edit(tx: Tx, scope: Scope, line_id: str, text: str | None) -> None:
    """The operator's correction of one of the card's lines, or with no text its removal. Its message stays."""
    line = next((each for each in lines(tx, scope) if each.id == line_id), None)
    if line is None:
        raise InputError("line_id: this conversation's card has no such line")
    # A removed line keeps its row, so that rebuilding does not draw it from its message again.
    changes = {"text": text, "origin": "operator"} if text else {"text": "", "closed_by": BY_THE_OPERATOR}
    stored.change(tx, scope.room, [line.key], **changes)


def _rank(line: StoredCardLine) -> float:
    """Of promises and names the latest matter most; of the rest, the surest."""
    return line.said_at.timestamp() if line.kind in ("promise", "address") else line.confidence


def _drafts(tx: Tx, scope: Scope, entry: Entry, text: str) -> Iterator[CardDraft]:
    """A user's short message is quoted whole, since its sentences lean on one another; any other by the sentence."""
    by_bot = entry.role == "assistant"
    is_whole = len(text) <= LONGEST_LINE and not by_bot
    for said, kind, confidence in _kinds(scope, entry, text)[: 1 if is_whole else MOST_FROM_A_MESSAGE]:
        yield CardDraft(
            person=entry.person,
            message=entry.key,
            kind=kind,
            text=text if is_whole else clipped(said, LONGEST_LINE),
            said_at=entry.sent_at,
            confidence=confidence,
            by_bot=by_bot,
            for_everyone=scope.in_group and _is_for_everyone(kind, said) and _is_to_bot(tx, scope, entry),
        )


def _kinds(scope: Scope, entry: Entry, text: str) -> list[tuple[str, CardKind, float]]:
    """The parts of `text` that would make a line, with their kind and its probability, the weightiest first."""
    by_bot = entry.role == "assistant"
    parts = [text[start:end] for start, end in read(text).sentences[:SENTENCES_READ]]
    if len(text) <= LONGEST_LINE and not by_bot:
        parts.append(text)
    found = [(said, *best) for said in dict.fromkeys(parts) if (best := _kind(scope, said, by_bot))]
    return sorted(found, key=lambda each: (list(LIKELY).index(each[1]), -each[2]))


def _kind(scope: Scope, said: str, by_bot: bool) -> tuple[CardKind, float] | None:
    reading = read(without_bot(said, scope.profile.bot_names))
    for kind, least in LIKELY.items():
        if (kind == "promise" or not by_bot) and reading.signals[kind] >= (
            SURE if by_bot or reading.is_question else least
        ):
            return kind, reading.signals[kind]
    return None


def _is_for_everyone(kind: CardKind, said: str) -> bool:
    return kind == "instruction" and read(said).signals["everyone"] >= LIKELY[kind]


def _is_to_bot(tx: Tx, scope: Scope, entry: Entry) -> bool:
    """Whether a group's message names the bot or replies to it."""
    quoted = journal.by_key(tx, scope, entry.quoted) if entry.quoted else None
    return without_bot(entry.text, scope.profile.bot_names) != entry.text or bool(quoted and quoted.role == "assistant")


def _close_finished(tx: Tx, scope: Scope, entry: Entry) -> None:
    """Close the lines that this message takes back, and the promises that it says are kept."""
    own = replace(scope, person=entry.person)
    closed = []
    if taken_back := facts.retracted(tx, own, entry):
        closed += stored.of_messages(tx, scope.room, [taken_back.key])
    if read(entry.text).signals["kept"] >= LIKELY["promise"] and not entry.forwarded:
        promises = [
            each
            for each in stored.open_of_kind(tx, scope.room, entry.person, "promise")
            if each.said_at < entry.sent_at
        ]
        closed += [
            each for each in promises if each.message == entry.quoted or _overlap(each.text, entry.text) >= KEPT_SUBJECT
        ]
    stored.change(tx, scope.room, [line.key for line in closed], closed_by=entry.key)


def _overlap(one: str, other: str) -> float:
    first, second = set(read(one).terms), set(read(other).terms)
    return len(first & second) / max(min(len(first), len(second)), 2)
