"""Moves a conversation's focus with each message: a new topic, a follow-up, a return, or chatter."""

from dataclasses import dataclass, field
from enum import Enum, auto

from akira.language import stopwords
from akira.memory.summary.belonging import (
    RECENT_TOPICS,
    called_by_its_kind,
    called_otherwise,
    goes_on_with,
    is_a_part,
    is_no_ones,
)
from akira.memory.summary.grammar import SPECIFIC, Tag
from akira.memory.summary.phrases import Phrase
from akira.memory.summary.reading import Reading, read
from akira.memory.summary.referents import agrees, named, pointed_to, referent
from akira.memory.summary.replies import Reply
from akira.state.summary import Focus, Referent, Sought

MOST_TOPICS = 8
MOST_MENTIONED = 4
MOST_HEARD = 24


class Move(Enum):
    NEW = auto()
    RETURN = auto()
    DRIFT = auto()
    """A story goes on, and has come to something else."""
    STAY = auto()
    """It names the present topic itself."""
    FOLLOW_UP = auto()
    CHATTER = auto()


@dataclass(frozen=True, slots=True)
class Step:
    move: Move
    unsaid: list[str] = field(default_factory=list)
    """What the message needs added to stand alone."""


def leans(reading: Reading) -> bool:
    """Whether a message needs a topic from somewhere else."""
    return reading.subject is None and not reading.is_chatter and not reading.has(Tag.SWITCH, Tag.BACK)


def advance(focus: Focus, reading: Reading) -> Step:
    """Take in a user's message."""
    if reading.has(Tag.SWITCH) and not reading.pronoun:
        focus.closed, focus.answer, focus.asked_back = True, None, False
    if reading.is_chatter:
        focus.asked_back = False
        return Step(Move.CHATTER)
    passing, focus.passing = focus.passing, None
    if passing and focus.topic and agrees(reading, passing) and not agrees(reading, focus.topic):
        turn_to(focus, passing)
    step = _step(focus, reading)
    if (
        passing
        and step.move is Move.FOLLOW_UP
        and not reading.subject
        and (not reading.pronoun or agrees(reading, passing))
    ):
        step.unsaid.extend(text for text in _missing(reading, [passing]) if text not in step.unsaid)
    focus.asked_back, focus.established = reading.personal, step.move is not Move.NEW
    if not (reading.elliptical or reading.varies):
        focus.aspect = _asked_of(reading)
    _note_mentions(focus, reading)
    focus.narrating = reading.narrates or (reading.asks and reading.says(reading.grammar.cues.listener))
    compares = reading.says(reading.grammar.cues.comparing) or (reading.has(Tag.ADJECTIVE) and not reading.subject)
    focus.comparing = compares and any(phrase.is_specific for phrase in reading.phrases)
    focus.seeking = _sought(reading)
    return step


def hear(focus: Focus, reply: Reply) -> None:
    """Take in the bot's answer: where a name was asked for, the one that it gives may be talked about next."""
    old = {stem for each in [*focus.topics[:RECENT_TOPICS], *focus.mentioned] for stem in each.stems}
    if name := next((each for each in reply.names() if not old.issuperset(each.stems)), None):
        if focus.seeking:
            name.person, focus.answer = focus.seeking == "person", name
        else:
            focus.mentioned = [name, *focus.mentioned[: MOST_MENTIONED - 1]]
    focus.seeking, focus.heard = None, list(dict.fromkeys([*(name.stems if name else []), *reply.nouns]))[:MOST_HEARD]


def turn_to(focus: Focus, topic: Referent) -> Move:
    """Make `topic` the present one, as it was if it has been one before."""
    present = focus.topic
    topic = next((each for each in focus.topics if each.stems == topic.stems and each.stems), topic)
    if topic is present:
        return Move.STAY
    others = [each for each in focus.topics if each is not topic]
    move = Move.RETURN if len(others) < len(focus.topics) else Move.NEW
    focus.topics = [topic, *others][:MOST_TOPICS]
    focus.closed, focus.mentioned, focus.answer = False, [], None
    return move


def _step(focus: Focus, reading: Reading) -> Step:
    subject = reading.subject
    if reading.asks and reading.says(reading.grammar.cues.recalling):
        return Step(Move.STAY)
    if reading.has(Tag.BACK) and (old := _returned_to(focus, reading)):
        return Step(turn_to(focus, old), _missing(reading, [old]) if subject is None else [])
    if (topic := focus.topic) and reading.varies and topic.base and _replaces_complement(reading, topic):
        turn_to(focus, named(topic.base, reading.grammar.code).model_copy(update={"base": topic.base}))
        return Step(Move.FOLLOW_UP, [topic.base])
    if (
        subject
        and focus.asked_back
        and not (reading.asks or reading.requests or subject.aspect or subject.article is Tag.MY)
    ):
        subject = None  # it answers the question that was put
    if subject is None and ((focus.topic is None and focus.answer is None) or is_no_ones(focus, reading)):
        subject = _best_there_is(reading)
    if subject is None:
        stands_alone = reading.is_sum or reading.personal or reading.says(reading.grammar.cues.oneself)
        return Step(Move.STAY) if stands_alone else _follow_up(focus, reading)
    return _take_up(focus, reading, subject)


def _take_up(focus: Focus, reading: Reading, subject: Phrase) -> Step:
    topic, new = focus.topic, referent(reading, subject)
    if old := called_otherwise(focus, reading, subject, new):
        return Step(turn_to(focus, old), _missing(reading, [old]))
    if topic and _names(reading, topic) and not set(new.stems) > set(topic.stems):
        return Step(Move.STAY)
    if topic and goes_on_with(focus, topic, reading, subject, new):
        focus.answer = new if new.name else focus.answer
        return Step(Move.FOLLOW_UP, _missing(reading, [topic]))
    if topic and (is_a_part(focus, reading, subject) or _lacks_a_side(reading)):
        focus.passing = new
        return Step(Move.FOLLOW_UP, _missing(reading, [topic]))
    repeated = [focus.aspect] if reading.elliptical and focus.aspect and not subject.aspect else []
    move = turn_to(focus, new)
    return Step(Move.DRIFT if focus.narrating and reading.narrates and not new.name else move, repeated)


def _follow_up(focus: Focus, reading: Reading) -> Step:
    if reading.pronoun is None or reading.pronoun.tag is Tag.DEMONSTRATIVE:
        old = next((each for each in focus.topics if _names(reading, each)), None)
        if old and not (focus.closed and old is focus.topics[0]):
            return Step(turn_to(focus, old))
    if old := called_by_its_kind(focus, reading):
        turn_to(focus, old)
        return Step(Move.FOLLOW_UP, _missing(reading, [old]))
    meant = pointed_to(focus, reading)
    if meant and (focus.topic is None or meant[0] is not focus.topic) and len(meant) == 1:
        turn_to(focus, meant[0])
    if reading.varies and focus.aspect:
        return Step(Move.FOLLOW_UP, [focus.aspect, *_missing(reading, meant)])
    return Step(Move.FOLLOW_UP, _missing(reading, meant))


def _returned_to(focus: Focus, reading: Reading) -> Referent | None:
    said = {stem for phrase in reading.phrases for stem in reading.stems(phrase.words)}
    old = max(focus.topics, key=lambda each: len(said.intersection(each.stems)), default=None)
    if old and said.intersection(old.stems):
        return old
    if reading.subject or not focus.topics:
        return None
    return (
        focus.topics[-1] if reading.says(reading.grammar.cues.first) else focus.topics[: 1 if focus.closed else 2][-1]
    )


def _replaces_complement(reading: Reading, topic: Referent) -> bool:
    """Whether "e de café?" or "e em Benguela?" takes the place of the topic's own "de vinho" or "em Luanda"."""
    own = read(topic.text, reading.grammar.code)
    return any(own.has(tag) and reading.has(tag) for tag in (Tag.OF, Tag.PREPOSITION))


def _best_there_is(reading: Reading) -> Phrase | None:
    """With no topic to lean on, any phrase is better than none."""
    return max((phrase for phrase in reading.phrases if phrase.words), key=lambda each: each.is_specific, default=None)


def _names(reading: Reading, topic: Referent) -> bool:
    return bool(topic.stems) and reading.said.issuperset(topic.stems)


def _missing(reading: Reading, meant: list[Referent]) -> list[str]:
    return [each.text for each in meant if not _names(reading, each)]


def _lacks_a_side(reading: Reading) -> bool:
    """It compares, but names only one thing."""
    sides = sum(1 + phrase.joined for phrase in reading.phrases if phrase.words)
    return sides < 2 and reading.says(reading.grammar.cues.comparing)


def _asked_of(reading: Reading) -> str | None:
    """What a message wants to know of its subject, which "e o outro?" asks again: an aspect, or else a verb."""
    aspect = next((phrase.aspect for phrase in reading.phrases if phrase.aspect), None)
    verbs = [word for word in reading.words if word.tag in (Tag.VERB, Tag.NONFINITE) and reading.asks]
    words = aspect or [word for word in verbs if word.key not in stopwords(reading.grammar.code)][-1:]
    return reading.spell(words) if words else None


def _note_mentions(focus: Focus, reading: Reading) -> None:
    own = set(focus.topic.stems if focus.topic else [])
    for phrase in reading.phrases[-MOST_MENTIONED:]:
        if any(word.tag in SPECIFIC for word in phrase.words) and not own.issuperset(reading.stems(phrase.words)):
            new = referent(reading, phrase)
            focus.mentioned = [new, *(old for old in focus.mentioned if old.stems != new.stems)][:MOST_MENTIONED]


def _sought(reading: Reading) -> Sought | None:
    grammar, chooses = reading.grammar, reading.has(Tag.WHICH, Tag.SUGGEST)
    if reading.identifies:
        return None
    if reading.has(Tag.WHO) or (chooses and reading.says(grammar.cues.offices)):
        return "person"
    picks_one = (
        reading.has(Tag.SUGGEST) or reading.says(grammar.cues.ranking) or any(each.is_kind for each in reading.phrases)
    )
    return "thing" if chooses and picks_one else None
