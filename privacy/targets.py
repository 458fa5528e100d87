"""Which of a person's facts and messages some words point at."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile
from typing import Self

from akira.language import lexicon
from akira.language.terms import content_words, terms
from akira.memory import facts
from akira.memory.facts import tags
from akira.memory.services import Services
from akira.privacy import masking
from akira.privacy.masking import Finder, telling_terms, value_terms
from akira.privacy.off_record import is_placeholder
from akira.state.journal import Draft, Entry, Scope
from akira.state.memories import StoredCardLine, StoredFact
from akira.storage import journal, memories, removal
from akira.storage.sql import Tx

# Any word for one of these means the fact. Under other tags, "o meu gato" must not take the fact about the dog.
ONE_SUBJECT = frozenset({"name", "age", "birthday", "home", "origin", "work", "study", "religion", "languages"})
LOOKED_BACK = 100
"""How many messages may have come since the one that a request calls the last."""


@dataclass(frozen=True, slots=True)
class Target:
    """What is to be forgotten. All of it is one person's own."""

    facts: Sequence[StoredFact] = ()
    messages: Sequence[Entry] = ()
    """Their messages that hold every word that was asked for, or the one that they pointed at with its reply."""
    words: Set[str] = frozenset()
    """The terms that were asked for."""
    doubtful: bool = False
    """The facts are only the nearest: some of the words do not fit them. Or a command came after the last message."""
    lines: Sequence[StoredCardLine] = ()
    """Lines of their card. Each goes with the message that it quotes."""

    def __bool__(self) -> bool:
        return bool(self.facts or self.messages or self.lines)

    @property
    def items(self) -> list[StoredFact | StoredCardLine]:
        """What its owner would tell apart. A line that quotes one of the messages is part of that."""
        keys = {entry.key for entry in self.messages}
        return [*self.facts, *(line for line in self.lines if line.message not in keys)]

    def before(self, request: Draft) -> Self:
        """Less what was said after the request, which may have waited its turn."""
        messages = [entry for entry in self.messages if came_before(entry, request)]
        later = {entry.key for entry in self.messages} - {entry.key for entry in messages}
        facts = [fact for fact in self.facts if fact.first_said_at <= request.sent_at]
        lines = [line for line in self.lines if line.said_at <= request.sent_at and line.message not in later]
        return replace(self, facts=facts, messages=messages, lines=lines)


def came_before(entry: Entry, request: Draft) -> bool:
    if isinstance(request, Entry):
        return (entry.sent_at, entry.position) < (request.sent_at, request.position)
    return entry.sent_at <= request.sent_at


def last_message(tx: Tx, scope: Scope, request: Draft, count: int = 1) -> Target:
    """The message that the request quotes, or else the last that its sender sent before it, each with its reply."""
    if request.quote:
        latest = said = journal.by_keys(tx, scope, [request.quoted] if request.quoted else [])
    else:
        latest = journal.latest_of_person(tx, scope, LOOKED_BACK, request.thread)
        latest = [each for each in latest if each.role == "user" and came_before(each, request)]
        # Past a message that was off the record, "that" would be taken for an older one.
        said = [each for each in takewhile(lambda each: not is_placeholder(each), latest) if each.is_evidence]
    own = [each for each in said if each.person == scope.person][:count]
    messages = [each for last in own for each in (last, journal.answer_to(tx, scope, last.key)) if each]
    return Target(messages=messages, doubtful=own[:1] != latest[:1])


def is_personal_detail(query: str) -> bool:
    """Whether the words name a kind of fact, as "my address" does and "my order" does not."""
    return bool(tags.called_for(set(tags.phrases(query)), personal=True))


def offered(tx: Tx, scope: Scope, keys: Sequence[int], messages: Sequence[int] = ()) -> Target:
    """What is left of the items and the messages of an offer."""
    known = memories.by_keys(tx, scope.room, StoredFact, keys)
    lines = memories.by_keys(tx, scope.room, StoredCardLine, keys)
    return Target(known, journal.by_keys(tx, scope, messages), lines=lines)


def messages_of(tx: Tx, scope: Scope, target: Target) -> list[Entry]:
    """Every message that would go with the target, in the order sent."""
    keys = {key for fact in target.facts for key in facts.history(tx, scope.room, fact).messages}
    keys.update((line.message for line in target.lines), (entry.key for entry in target.messages))
    return sorted(journal.by_keys(tx, scope, keys), key=lambda entry: (entry.sent_at, entry.position))


def remembered(tx: Tx, scope: Scope) -> Target:
    """The person's current facts, and those of their card's lines that say more."""
    known = [fact for fact in facts.of_person(tx, scope) if fact.is_current]
    lines = memories.of_person(tx, scope.room, StoredCardLine, scope.person, only_current=True)
    return Target(known, lines=sorted(_beyond(tx, scope, lines, known), key=lambda line: (line.said_at, line.key)))


def _beyond(tx: Tx, scope: Scope, lines: Sequence[StoredCardLine], known: Sequence[StoredFact]) -> list[StoredCardLine]:
    """The lines that are more than one of these facts over again."""
    keys = {fact.key for fact in known}

    def says_more(line: StoredCardLine) -> bool:
        stated = [fact.text for fact in facts.stated_in(tx, scope.room, [line.message]) if fact.key in keys]
        return not stated or not telling_terms([line.text]) <= telling_terms(stated)

    return list(filter(says_more, lines))


def target_by_words(services: Services, tx: Tx, scope: Scope, query: str) -> Target:
    """Facts by their words or by the question that they answer ("onde moro"), and messages by their words."""
    asked = value_terms([query])
    finder = Finder(asked)
    finder.found_in(query)  # so that it knows how the terms are spelt

    def says_it(text: str) -> bool:
        return bool(asked) and finder.found_in(text) == asked

    known = facts.of_person(tx, scope)
    # "Luanda" names a value, and finds it in an older version too. "Onde moro" asks a question.
    named = [fact for fact in known if says_it(fact.text) and finder.found_in(fact.value)]
    nearest = [] if named else facts.matching(services, tx, scope, query)
    if answering := [fact for fact in nearest if _fits(fact, query, finder)]:
        return Target(answering, words=asked)
    said = [entry for entry in _holding(tx, scope, asked, finder) if says_it(entry.text)]
    if asked <= tags.generic_terms():
        # With only a verb to go by, its form counts: "onde moro" is not about "a minha irmã mora no Porto".
        said = [entry for entry in said if set(content_words(query)) <= set(content_words(entry.text))]
    lines = memories.of_person(tx, scope.room, StoredCardLine, scope.person, only_current=True)
    lines = [line for line in lines if says_it(line.text) and not asked <= tags.generic_terms()]
    if named or said or lines:
        current = {fact.slot for fact in named if fact.is_current}
        named = [fact for fact in named if fact.is_current or fact.slot not in current]
        return Target(named, said, asked, lines=_beyond(tx, scope, lines, named))
    return Target(nearest, words=asked, doubtful=bool(nearest))


def _holding(tx: Tx, scope: Scope, asked: Set[str], finder: Finder) -> list[Entry]:
    """The person's own messages for which the index has every term, alone or inside a longer word."""
    longer = masking.longer_terms(tx, scope.room, asked)
    spelt = {form: finder.spelt.get(form, ()) for term in asked for form in (term, *longer.get(term, ()))}
    found = masking.positions(tx, scope, spelt)
    places = [{at for form in (term, *longer.get(term, ())) for at in found[form]} for term in asked]
    return removal.said_at(tx, scope.room, scope.person, set.intersection(*places)) if places else []


def _fits(fact: StoredFact, query: str, finder: Finder) -> bool:
    """Whether every word of the query is about this fact: "que gosto de xadrez" is not about liking kizomba."""
    explained = finder.found_in([fact.text, *fact.tags]) | _listed("vague")
    anchored = bool(finder.found_in(fact.text) - tags.generic_terms())
    if anchored:  # "o nome do meu cão"
        explained |= tags.generic_terms()
    for phrase in tags.phrases(query):
        called = tags.called_for({phrase}, personal=True).intersection(fact.tags)
        if called & ONE_SUBJECT or (called and (anchored or _listed("categories").issuperset(terms(phrase)))):
            explained.update(terms(phrase))
    return telling_terms([query]) <= explained


@cache
def _listed(name: str) -> frozenset[str]:
    return frozenset(term for data in lexicon("commands").values() for term in terms(data[name]))
