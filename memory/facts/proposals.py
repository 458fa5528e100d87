"""The facts that a model proposes where rules missed them. Only what the messages bear out is believed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pydantic import Field

from akira.language import detect, words
from akira.language.terms import terms
from akira.memory.facts import ledger, tags
from akira.memory.facts.clauses import Claim
from akira.memory.facts.extraction import LONGEST_NOTE, extract, is_earnest, note
from akira.memory.facts.learning import statement
from akira.memory.services import Services
from akira.models.schemas import Terse
from akira.state.journal import Entry
from akira.state.memories import StoredFact
from akira.storage import memories
from akira.storage.sql import Tx

MOST_PROPOSALS = 20


class Proposal(Terse):
    text: str
    message: int
    tags: list[str] = Field(default=[])


def record(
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
