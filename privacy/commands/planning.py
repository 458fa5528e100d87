"""Whether a message is a memory command, given what is stored and what the bot asked last."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Literal

from akira.memory.services import Services
from akira.privacy.masking import Finder
from akira.privacy.targets import Target, target_by_words
from akira.privacy.wordings import Reading, readings
from akira.state.journal import Scope
from akira.storage import card as stored_card
from akira.storage import facts as stored_facts
from akira.storage import journal, offers
from akira.storage.offers import Offer
from akira.storage.sql import Tx

QUESTION_LASTS = timedelta(minutes=15)
NUMBERS_LAST = timedelta(days=1)

Step = Literal[
    "list", "forget", "ask_which", "ask_everything", "forget_everything", "cancel", "no_such_number", "next", "last"
]


@dataclass(frozen=True, slots=True)
class Plan:
    step: Step
    language: str
    target: Target = field(default_factory=Target)
    settles: bool = False
    """It answers the bot's question, which is then closed."""


def is_command(services: Services, tx: Tx, scope: Scope, text: str) -> bool:
    """Reads the database only where the wording could be a command."""
    return plan(services, tx, scope, text) is not None


def plan(services: Services, tx: Tx, scope: Scope, text: str) -> Plan | None:
    found = readings(text)
    if not found:
        return None
    offer = offers.find(tx, scope)
    if offer and services.now() - offer.made_at > NUMBERS_LAST:
        offer = None
    # Only the person's very next message answers a question: a later "sim" is about something else.
    is_next = bool(
        offer
        and services.now() - offer.made_at <= QUESTION_LASTS
        and not offers.said_other_than(tx, scope, text, offer.position)
    )
    for reading in found:
        answered = _as_answer(tx, scope, reading, offer) if offer and is_next else None
        if chosen := answered or _as_command(services, tx, scope, reading, offer, is_next):
            return chosen
    return None


def _as_answer(tx: Tx, scope: Scope, reading: Reading, offer: Offer) -> Plan | None:
    if offer.kind == "listing":
        return None
    if reading.kind == "no":
        return Plan("cancel", offer.language, settles=True)
    if offer.kind == "everything":
        return Plan("forget_everything", offer.language, settles=True) if reading.kind == "yes" else None
    if reading.kind == "every" or (reading.kind == "yes" and len(offer.facts) == 1):
        target = replace(_offered(tx, scope, offer.facts), messages=journal.by_keys(tx, scope, offer.messages))
        return Plan("forget", offer.language, target, settles=True)
    if reading.kind in ("picks", "numbers"):
        picked = _by_number(tx, scope, reading, offer)
        return replace(picked, language=offer.language, settles=picked.step == "forget")
    return None


def _as_command(
    services: Services, tx: Tx, scope: Scope, reading: Reading, offer: Offer | None, is_next: bool
) -> Plan | None:
    match reading.kind:
        case "list":
            return Plan("list", reading.language)
        case "next" | "last":
            return Plan(reading.kind, reading.language)
        case "everything":
            return Plan("ask_everything", reading.language)
        case "numbers" if offer and offer.facts and (reading.firm or is_next):
            return _by_number(tx, scope, reading, offer)
        case "numbers" if reading.firm:
            return Plan("list", reading.language)  # they have seen no numbers yet
        case "about" | "statement" | "mine" | "bare":
            return _by_words(reading, target_by_words(services, tx, scope, reading.query))
    return None


def _by_number(tx: Tx, scope: Scope, reading: Reading, offer: Offer) -> Plan:
    if any(number == 0 or number > len(offer.facts) for number in reading.numbers):
        return Plan("no_such_number", reading.language)
    keys = [offer.facts[number - 1 if number > 0 else number] for number in reading.numbers]
    return Plan("forget", reading.language, _offered(tx, scope, keys))


def _offered(tx: Tx, scope: Scope, keys: Sequence[int]) -> Target:
    lines = [line for line in stored_card.of_person(tx, scope.room, scope.person) if -line.key in keys]
    return Target(stored_facts.by_keys(tx, scope.room, [key for key in keys if key > 0]), lines=lines)


def _by_words(reading: Reading, target: Target) -> Plan | None:
    """The less a wording says that it is about memory, the better it has to match."""
    if reading.kind == "bare":
        named = [fact for fact in target.facts if Finder(target.words).found_in(fact.value)]
        target = Target([] if target.doubtful else named, words=target.words, lines=target.lines)
    elif reading.kind == "mine" or not reading.firm:
        lines = target.lines if reading.firm else ()
        target = replace(target, messages=(), lines=lines) if reading.firm or not target.doubtful else Target()
    if not target and reading.kind != "about":
        return None
    unsure = len(target.items) > 1 or target.doubtful
    return Plan("ask_which" if unsure else "forget", reading.language, target)
