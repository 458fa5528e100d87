"""The card: the few quotations that are in every prompt of a conversation, whatever is asked."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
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

LIKELY: dict[CardKind, float] = {"address": 0.75, "instruction": 0.55, "limit": 0.5, "promise": 0.8, "relation": 0.75}
"""The probability from which a sentence is a line of each kind. A sentence is of the first kind that it reaches."""
SURE = 0.85
"""What the bot's own words need, and a question."""
TO_THE_BOT: dict[CardKind, float] = {**LIKELY, "address": 0.5, "instruction": 0.3}
AMONG_MEMBERS: dict[CardKind, float] = {**LIKELY, "address": 0.97, "instruction": 0.97}
"""In a group, what is said to the bot is far likelier to instruct it than what members say to one another."""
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
KEPT = 0.7
"""The probability from which a message says that a promise is done."""
KEPT_SUBJECT = 0.25
"""The share of terms that such a message has in common with the promise."""


def learn(tx: Tx, scope: Scope, entries: Sequence[Entry]) -> None:
    """Draw lines from messages of the scope's room, and close those that they replace. Doing it twice adds nothing."""
    for entry in (entry for entry in entries if entry.is_evidence):
        _draw(tx, scope, entry, _thresholds(tx, scope, entry))
        if entry.role == "user":
            _close_finished(tx, scope, entry)
        elif scope.in_group and entry.answers and (asked := journal.by_key(tx, scope, entry.answers)):
            _draw_answered(tx, scope, asked)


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


def _thresholds(tx: Tx, scope: Scope, entry: Entry) -> Mapping[CardKind, float]:
    if not scope.in_group or entry.role != "user":
        return LIKELY
    return TO_THE_BOT if _is_to_bot(tx, scope, entry) else AMONG_MEMBERS


def _draw(tx: Tx, scope: Scope, entry: Entry, least: Mapping[CardKind, float]) -> None:
    """A user's short message is quoted whole, since its sentences lean on one another; any other by the sentence."""
    by_bot = entry.role == "assistant"
    # Telling whose words they are takes a query, so it is asked only of the few messages that would give a line.
    if not _kinds(scope, entry.text, by_bot, least) or stored.of_messages(tx, scope.room, [entry.key]):
        return
    text = entry.text if by_bot else facts.own_words(tx, scope, [entry]).get(entry.key, "")
    is_whole = len(text) <= LONGEST_LINE and not by_bot
    for said, kind, confidence in _kinds(scope, text, by_bot, least)[: 1 if is_whole else MOST_FROM_A_MESSAGE]:
        draft = CardDraft(
            person=entry.person,
            message=entry.key,
            kind=kind,
            text=text if is_whole else clipped(said, LONGEST_LINE),
            said_at=entry.sent_at,
            confidence=confidence,
            by_bot=by_bot,
            for_everyone=least is TO_THE_BOT and _is_for_everyone(kind, said),
        )
        add(tx, scope, draft)


def _draw_answered(tx: Tx, scope: Scope, asked: Entry) -> None:
    """The bot has answered this message of a group, so it was said to the bot even if it named nobody."""
    drawn = stored.of_messages(tx, scope.room, [asked.key])
    everyones = [line.key for line in drawn if _is_for_everyone(line.kind, line.text)]
    stored.change(tx, scope.room, everyones, for_everyone=True)
    if asked.is_evidence and not drawn:
        _draw(tx, scope, asked, TO_THE_BOT)


def _kinds(scope: Scope, text: str, by_bot: bool, least: Mapping[CardKind, float]) -> list[tuple[str, CardKind, float]]:
    """The parts of `text` that would make a line, with their kind and its probability, the weightiest first."""
    parts = [text[start:end] for start, end in read(text).sentences[:SENTENCES_READ]]
    if parts and len(text) <= LONGEST_LINE and not by_bot:
        parts.append(text)
    found = [(said, *best) for said in dict.fromkeys(parts) if (best := _kind(scope, said, by_bot, least))]
    return sorted(found, key=lambda each: (list(LIKELY).index(each[1]), -each[2]))


def _kind(scope: Scope, said: str, by_bot: bool, least: Mapping[CardKind, float]) -> tuple[CardKind, float] | None:
    reading = read(without_bot(said, scope.profile.bot_names))
    floor = SURE if by_bot or reading.is_question else 0
    kinds: Iterable[CardKind] = ["promise"] if by_bot else least
    return next(((kind, p) for kind in kinds if (p := reading.signals[kind]) >= max(least[kind], floor)), None)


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
    if read(entry.text).signals["kept"] >= KEPT and not entry.forwarded:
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
