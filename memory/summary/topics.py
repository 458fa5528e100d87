"""Moves a conversation's focus with each message: a new topic, a follow-up, a return, or chatter."""

from dataclasses import dataclass, field
from enum import Enum, auto

from akira.memory.summary.grammar import SPECIFIC, Tag
from akira.memory.summary.phrases import Phrase
from akira.memory.summary.reading import Reading
from akira.memory.summary.referents import first_new_name, pointed_to, referent
from akira.state.summary import Focus, Referent, Sought

MOST_TOPICS = 8
MOST_MENTIONED = 4


class Move(Enum):
    NEW = auto()
    RETURN = auto()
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
        focus.closed, focus.answer = True, None
    if reading.is_chatter:
        return Step(Move.CHATTER)
    step = _step(focus, reading)
    aspect = next((phrase.aspect for phrase in reading.phrases if phrase.aspect), None)
    if not reading.elliptical:
        focus.aspect = reading.spell(aspect) if aspect else None
    _note_mentions(focus, reading)
    focus.seeking = _sought(reading)
    return step


def hear(focus: Focus, reply: Reading) -> None:
    """Take in the bot's answer: where a name was asked for, the one that it gives may be talked about next."""
    if name := first_new_name(reply, [*focus.topics[:1], *focus.mentioned]):
        if focus.seeking:
            focus.answer = name.model_copy(update={"person": focus.seeking == "person"})
        else:
            focus.mentioned = [*focus.mentioned[: MOST_MENTIONED - 1], name]
    focus.seeking = None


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
    if reading.has(Tag.BACK) and (old := _returned_to(focus, reading)):
        return Step(turn_to(focus, old), _missing(reading, [old]) if subject is None else [])
    if subject is None and focus.topic is None and focus.answer is None:
        subject = _best_there_is(reading)
    if subject is None:
        return _follow_up(focus, reading)
    new = referent(reading, subject)
    if old := _called_for_short(focus, reading, subject, new):
        return Step(turn_to(focus, old), _missing(reading, [old]))
    if (topic := focus.topic) and _names(reading, topic) and not set(new.stems) > set(topic.stems):
        return Step(Move.STAY)
    repeated = [focus.aspect] if reading.elliptical and focus.aspect and not subject.aspect else []
    compared = [topic] if topic and _lacks_a_side(reading) else []
    return Step(turn_to(focus, new), repeated + _missing(reading, compared))


def _follow_up(focus: Focus, reading: Reading) -> Step:
    if reading.pronoun is None or reading.pronoun.tag is Tag.DEMONSTRATIVE:
        named = next((each for each in focus.topics if _names(reading, each)), None)
        if named and not (focus.closed and named is focus.topics[0]):
            return Step(turn_to(focus, named))
    meant = pointed_to(focus, reading)
    if meant and (focus.topic is None or meant[0] is not focus.topic) and len(meant) == 1:
        turn_to(focus, meant[0])
    return Step(Move.FOLLOW_UP, _missing(reading, meant))


def _returned_to(focus: Focus, reading: Reading) -> Referent | None:
    said = {stem for phrase in reading.phrases for stem in reading.stems(phrase.words)}
    if named := max(focus.topics, key=lambda each: len(said.intersection(each.stems)), default=None):
        if said.intersection(named.stems):
            return named
    if reading.subject or not focus.topics:
        return None
    return focus.topics[-1] if reading.says(reading.grammar.first) else focus.topics[: 1 if focus.closed else 2][-1]


def _best_there_is(reading: Reading) -> Phrase | None:
    """With no topic to lean on, any phrase is better than none."""
    return max((phrase for phrase in reading.phrases if phrase.words), key=lambda each: each.is_specific, default=None)


def _called_for_short(focus: Focus, reading: Reading, subject: Phrase, new: Referent) -> Referent | None:
    """The earlier topic that "Neto" or "a anemia" stands for."""
    definite = subject.determiner is not None and subject.determiner.tag in (Tag.DEFINITE, Tag.OF)
    for old in [*focus.topics, *filter(None, [focus.answer])]:
        shortens = set(new.stems) < set(old.stems) and not old.plural
        if shortens and ((old.name and new.name) or (definite and old is focus.topic)):
            return old
    return None


def _names(reading: Reading, topic: Referent) -> bool:
    return bool(topic.stems) and set(reading.stems(reading.words)).issuperset(topic.stems)


def _missing(reading: Reading, meant: list[Referent]) -> list[str]:
    return [each.text for each in meant if not _names(reading, each)]


def _lacks_a_side(reading: Reading) -> bool:
    """It compares, but names only one thing."""
    sides = sum(1 + phrase.joined for phrase in reading.phrases if phrase.words)
    return sides < 2 and reading.says(reading.grammar.comparing)


def _note_mentions(focus: Focus, reading: Reading) -> None:
    for phrase in reading.phrases:
        if any(word.tag in SPECIFIC for word in phrase.words):
            new = referent(reading, phrase)
            if not (focus.topic and set(new.stems) <= set(focus.topic.stems)):
                focus.mentioned = [new, *(old for old in focus.mentioned if old.stems != new.stems)][:MOST_MENTIONED]


def _sought(reading: Reading) -> Sought | None:
    grammar, chooses = reading.grammar, reading.has(Tag.WHICH, Tag.SUGGEST)
    if reading.has(Tag.WHO) or (chooses and reading.says(grammar.offices)):
        return "person"
    picks_one = (
        reading.has(Tag.SUGGEST) or reading.says(grammar.ranking) or any(each.is_kind for each in reading.phrases)
    )
    return "thing" if chooses and picks_one else None
