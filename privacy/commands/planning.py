"""Whether a message is a memory command, given what is stored and what the bot asked last.

Something goes at once only where both the request and its one target are beyond doubt. Otherwise the bot asks.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Literal

from akira.language.wording import first_language
from akira.memory.services import Services
from akira.privacy.masking import Finder, telling_terms
from akira.privacy.off_record import is_placeholder
from akira.privacy.targets import Target, is_personal_detail, last_message, messages_of, offered, target_by_words
from akira.privacy.wordings import Reading, readings
from akira.state.journal import Draft, Entry, Scope
from akira.state.settings import UNVERIFIED
from akira.storage import journal, offers
from akira.storage.offers import Offer
from akira.storage.sql import Tx

QUESTION_LASTS = timedelta(minutes=15)
NUMBERS_LAST = timedelta(days=1)

Step = Literal[
    "list",
    "ask",
    "ask_everything",
    "forget",
    "forget_last",
    "forget_everything",
    "next_off_record",
    "fresh_start",
    "cancelled",
    "no_such_number",
    "not_found",
]


@dataclass(frozen=True, slots=True)
class Plan:
    step: Step
    language: str
    target: Target = field(default_factory=Target)
    settles: Sequence[Entry] = ()
    """The request and the bot's question, if this answers that."""


def may_command(scope: Scope, message: Draft) -> bool:
    """A forwarded request is somebody else's, and an unverified sender may be anybody."""
    return scope.profile.commands and not message.forwarded and not (message.author or "").startswith(UNVERIFIED)


def plan(services: Services, tx: Tx, scope: Scope, message: Draft) -> Plan | None:
    """Reads the database only where the wording could be a command."""
    if message.starts_afresh:
        return Plan("fresh_start", first_language("commands", scope.profile.language))
    found = readings(message.text) if may_command(scope, message) else []
    planner = _Planner(services, tx, scope, message) if found else None
    return next(filter(None, map(planner.plan, found)), None) if planner else None


def answers_the_room(services: Services, tx: Tx, scope: Scope, message: Draft) -> bool:
    """Whether it answers a question of ours that is the last thing said in the room, and so needs no mention."""
    chosen = plan(services, tx, scope, message)
    return bool(chosen and chosen.settles and chosen.settles[-1].position == journal.head(tx, scope.room).position)


class _Planner:
    def __init__(self, services: Services, tx: Tx, scope: Scope, message: Draft) -> None:
        self._services, self._tx, self._scope, self._message = services, tx, scope, message
        offer, sent_at = offers.find(tx, scope), min(message.sent_at, services.now())
        self._offer = offer if offer and sent_at - offer.made_at <= NUMBERS_LAST else None
        self._question = self._question_before(offer) if offer and sent_at - offer.made_at <= QUESTION_LASTS else []

    def plan(self, reading: Reading) -> Plan | None:
        offer = self._offer
        answered = self._as_answer(reading, offer) if offer and offer.kind != "listing" and self._question else None
        return answered or self._as_command(reading)

    def _question_before(self, offer: Offer) -> list[Entry]:
        """The request and its question, if this message follows them. A later "sim" is about something else."""
        message = self._message
        end = message.position if isinstance(message, Entry) else journal.head(self._tx, self._scope.room).position + 1
        since = offers.exchanges_since(self._tx, self._scope, offer, end)
        if not since or since[0].position != offer.position:
            return []
        question = next((each for each in since if each.answers == since[0].key), None)
        if question is None:  # they cannot have seen it yet
            return []
        later = [each for each in since if each.position > question.position]
        has_moved_on = any(each.is_evidence or is_placeholder(each) for each in later)
        is_next = (
            message.quoted == question.key if message.quote else not has_moved_on and message.thread == question.thread
        )
        return [since[0], question] if is_next else []

    def _as_answer(self, reading: Reading, offer: Offer) -> Plan | None:
        tx, scope = self._tx, self._scope
        if reading.kind == "no":
            return Plan("cancelled", offer.language, settles=self._question)
        if offer.kind == "everything":
            return Plan("forget_everything", offer.language, settles=self._question) if reading.kind == "yes" else None
        if reading.kind in ("picks", "numbers") and offer.memories:
            target = self._by_number(reading, offer)
            if target is None:
                return Plan("no_such_number", offer.language)
        elif reading.kind == "every" or (reading.kind == "yes" and len(offer.memories) <= 1):
            target = offered(tx, scope, offer.memories, offer.messages)
        elif reading.kind == "yes":  # to "which of these?"
            return Plan("ask", offer.language, offered(tx, scope, offer.memories, offer.messages))
        else:
            return None
        # What the request asked about is no longer stored, but every message that it found has those words.
        words = telling_terms([self._question[0].text]) if target.messages else set()
        for entry in (each for each in target.messages if each.role == "user"):
            words = Finder(words).found_in(entry.text)
        return Plan("forget", offer.language, replace(target, words=words), self._question)

    def _as_command(self, reading: Reading) -> Plan | None:
        match reading.kind:
            case "list":
                return Plan("list", reading.language)
            case "next" if not self._message.quote:
                return Plan("next_off_record", reading.language)
            case "next" | "last" | "message" | "that":
                return self._of_a_message(reading)
            case "everything":
                return Plan("ask_everything", reading.language)
            case "numbers":
                return self._of_numbers(reading)
            case "about" | "part" | "statement" | "mine" | "bare":
                return self._of_words(reading)
        return None

    def _of_a_message(self, reading: Reading) -> Plan | None:
        message = self._message
        target = last_message(self._tx, self._scope, message, max([1, *reading.numbers]))
        said = target.messages[0] if target else None
        quotes_their_own = bool(message.quote and said and said.role == "user")
        is_fresh = bool(not message.quote and said and message.sent_at - said.sent_at <= QUESTION_LASTS)
        if reading.kind == "that" and not (quotes_their_own or (reading.firm and is_fresh)):
            return None
        if reading.kind in ("next", "last"):
            is_sure = quotes_their_own or (is_fresh and not target.doubtful)
        else:
            is_sure = quotes_their_own and reading.sure and reading.kind == "message"
        return Plan("forget_last" if is_sure else "ask" if target else "not_found", reading.language, target)

    def _of_numbers(self, reading: Reading) -> Plan | None:
        offer = self._offer
        if not (offer and offer.memories):
            return Plan("list", reading.language) if reading.firm else None  # they have seen no numbers yet
        if not (reading.firm or self._question):
            return None
        if (target := self._by_number(reading, offer)) is None:
            return Plan("no_such_number", reading.language)
        # Once the talk has moved on, the number may be of another list.
        return Plan("not_found" if not target else "forget" if self._question else "ask", reading.language, target)

    def _by_number(self, reading: Reading, offer: Offer) -> Target | None:
        if any(number == 0 or number > len(offer.memories) for number in reading.numbers):
            return None
        keys = [offer.memories[number - 1 if number > 0 else number] for number in reading.numbers]
        return offered(self._tx, self._scope, keys)

    def _of_words(self, reading: Reading) -> Plan | None:
        """The less a wording says that it is about memory, the better it has to match."""
        tx, scope = self._tx, self._scope
        target = target_by_words(self._services, tx, scope, reading.query).before(self._message)
        if reading.kind == "bare":
            named = [fact for fact in target.facts if Finder(target.words).found_in(fact.value)]
            target = Target([] if target.doubtful else named, words=target.words, lines=target.lines)
        elif not reading.firm:
            target = Target() if target.doubtful else Target(target.facts, words=target.words)
        elif reading.kind == "mine" and (target.facts or not is_personal_detail(reading.query)):
            target = replace(target, messages=())
        if not target:
            return Plan("forget", reading.language, target) if reading.kind == "about" and reading.firm else None
        is_one = len(target.items) == 1 and len(messages_of(tx, scope, target)) <= 1 and not target.doubtful
        return Plan("forget" if reading.sure and is_one else "ask", reading.language, target)
