"""Stores the facts that rules, a model and the operator find. A model's must be borne out by the messages."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from pydantic import Field

from akira.language import detect, words
from akira.language.terms import terms
from akira.language.tokens import without_bot
from akira.memory.facts import ledger, tags
from akira.memory.facts.clauses import Claim
from akira.memory.facts.extraction import LONGEST_NOTE, denials, extract, is_earnest, note, noted
from akira.memory.facts.ledger import Statement
from akira.memory.facts.sincerity import own_words, retracted, speaks_for_sender
from akira.memory.facts.tags import kind_of, tags_of
from akira.memory.facts.view import listed, own
from akira.memory.services import Services
from akira.models.pool import Terse
from akira.state.errors import InputError
from akira.state.journal import Entry, Scope
from akira.state.memories import StoredCardLine, StoredFact, span_in
from akira.state.views import Fact, FactOrigin
from akira.storage import journal, memories
from akira.storage.sql import Tx


def learn(services: Services, tx: Tx, scope: Scope, entries: Sequence[Entry]) -> list[str]:
    """Store what messages of the scope's room say about their senders. Returns a note on each contradiction.

    A note holds only what is said now, so that the superseded value stays out of the prompt.
    """
    taken_back = {earlier.key for entry in entries if (earlier := retracted(tx, scope, entry))}
    ledger.unlearn(tx, scope.room, taken_back)
    names = scope.profile.bot_names
    meant = [entry for entry in entries if speaks_for_sender(entry) and entry.key not in taken_back]
    claims = {entry.key: found for entry in meant if (found := extract(without_bot(entry.said, names)))}
    telling = [entry for entry in meant if entry.key in claims]
    sincere = own_words(tx, scope, telling)
    said = [
        statement(services, claim, entry, "rule")
        for entry in telling
        if entry.key in sincere
        for claim in (claims[entry.key])
    ]
    if not said:
        return []
    # An imported fact has had no chance of being used, however old its message.
    imported = any(entry.origin == "import" for entry in entries)
    changes = ledger.record(tx, scope.room, said, services.now() if imported else None)
    notes = {
        change.text: f"{kind_of(change.slot).replace('_', ' ')} changed: {change.text}" for change in changes[::-1]
    }
    return list(notes.values())[::-1]


def add(services: Services, tx: Tx, scope: Scope, text: str, tags: Sequence[str], at: datetime) -> Claim:
    """Store a fact that no message says, as learnt at `at`. One that was learnt later outranks it."""
    redact = services.redactor(scope.profile)
    claim = replace(noted(redact(text.strip())), tags=tuple(redact(tag.strip()) for tag in tags))
    claims = (_tagged(services, each) for each in (*denials(claim.text), claim))
    said = [Statement(each, scope.person, None, None, at, "manual") for each in claims]
    ledger.record(tx, scope.room, said, services.now())
    return claim


def remember(
    services: Services, tx: Tx, scope: Scope, text: str, tags: Sequence[str], at: datetime | None = None
) -> Fact:
    """A time with no zone is in the room's."""
    now = services.now()
    at = now if at is None else (at if at.tzinfo else at.replace(tzinfo=scope.profile.zone)).astimezone(UTC)
    if at > now + timedelta(days=1):
        raise InputError("at: must not be in the future; it is when the fact was learnt")
    claim = add(services, tx, scope, text, tags, min(at, now))
    versions = memories.of_slot(tx, scope.room, [StoredFact], scope.person, claim.slot)
    return _public(services, tx, scope, next(fact.id for fact in versions if fact.sense == claim.sense))


def correct(services: Services, tx: Tx, scope: Scope, line: StoredCardLine, new: str) -> None:
    """The operator has changed a card line to `new` words. The facts that came from the same words follow."""
    old, entry = set(terms(line.text)), journal.by_key(tx, scope, line.message)
    stated = memories.from_messages(tx, scope.room, StoredFact, [line.message])
    dropped = old - set(terms(new))
    wrong = [fact for source, fact in stated if source.overlaps(line.span) and dropped.intersection(terms(fact.value))]
    ledger.drop(tx, scope.room, wrong)
    if wrong and entry:
        claims = [claim for claim in extract(new) if not set(terms(claim.value)) <= old]
        ledger.record(tx, scope.room, [statement(services, claim, entry, "manual") for claim in claims])


def restore(services: Services, tx: Tx, scope: Scope, fact_id: str) -> Fact:
    fact = own(tx, scope, fact_id)
    if fact is None:
        raise InputError("fact_id: this user has no such fact in this room")
    if not fact.is_current:
        raise InputError("fact_id: a later fact has superseded this one; use remember to state it again")
    memories.note_use(tx, scope.room, [fact.key], services.now())
    return _public(services, tx, scope, fact_id)


def statement(services: Services, claim: Claim, entry: Entry, origin: FactOrigin) -> Statement:
    span = span_in(entry.text, claim.text, claim.value)
    return Statement(_tagged(services, claim), entry.person, entry.key, span, entry.sent_at, origin)


def _tagged(services: Services, claim: Claim) -> Claim:
    return replace(claim, tags=tags_of(claim, services.settings.fact_tags))


def _public(services: Services, tx: Tx, scope: Scope, fact_id: str) -> Fact:
    return next(fact for fact in listed(services, tx, scope) if fact.id == fact_id)


MOST_PROPOSALS = 20


class Proposal(Terse):
    text: str
    message: int
    tags: list[str] = Field(default=[])


def record_proposals(
    services: Services,
    tx: Tx,
    room: int,
    proposals: Sequence[Proposal],
    numbered: Mapping[int, Entry],
    own: Mapping[int, str],
) -> None:
    """Store the proposals that hold. `own` has, by key, the part of each message that its sender means as their own."""
    known = memories.from_messages(tx, room, StoredFact, [entry.key for entry in numbered.values()])
    said = []
    for proposal in proposals[:MOST_PROPOSALS]:
        source = numbered.get(proposal.message)
        claim = supported(proposal, own.get(source.key, "")) if source else None
        # A message that is read for a second time must not give its fact again in other words.
        if (
            source
            and claim
            and not any(_overlap(claim.text, each.text) for tie, each in known if tie.message == source.key)
        ):
            said.append(statement(services, claim, source, "model"))
    if said:
        ledger.record(tx, room, list(dict.fromkeys(said)), services.now())


def supported(proposal: Proposal, source: str) -> Claim | None:
    """The proposal as a claim, if `source` states it in those words and rules have not got it already.

    Every content word must be the message's. That rules out inventions and translations, and it means that removing
    the message removes every word of the fact.
    """
    text = " ".join(proposal.text.split())
    own = set(terms(text))
    if not own or len(text) > LONGEST_NOTE or not own <= set(terms(source)):
        return None
    if len({detect(text), detect(source)} - {None}) > 1 or not is_earnest(text, source):
        return None
    if any(_repeats(own, claim) for claim in extract(source)):
        return None
    known = [claim for claim in extract(text) if not claim.denies]
    # This one could supersede a fact, and stems do not tell "moro" from "a minha irmã mora".
    if known and not set(words(text)) <= set(words(source)):
        return None
    claim = replace(known[0], text=text) if len(known) == 1 else note(text)
    return replace(claim, tags=tuple(tag for tag in proposal.tags if tag in tags.KINDS))


def _repeats(own: set[str], claim: Claim) -> bool:
    """Whether a proposal with these terms holds a rule's value. As a note it would outlive that fact's end."""
    value = set(terms(claim.value))
    return bool(value) and (value <= own or own <= set(terms(claim.text)))


def _overlap(one: str, other: str) -> bool:
    first, second = set(terms(one)), set(terms(other))
    return first <= second or second <= first
