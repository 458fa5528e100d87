"""Moves a conversation's focus with each message: a new topic, a follow-up, a return, or chatter."""

from dataclasses import dataclass, field
from enum import Enum, auto

from akira.memory.summary.grammar import SPECIFIC, Tag
from akira.memory.summary.phrases import Phrase
from akira.memory.summary.reading import Reading, read
from akira.memory.summary.referents import first_new_name, named, pointed_to, referent
from akira.state.summary import Focus, Referent, Sought

MOST_TOPICS = 8
RECENT_TOPICS = 3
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
    step = _step(focus, reading)
    focus.asked_back, focus.established = reading.personal, step.move is not Move.NEW
    aspect = next((phrase.aspect for phrase in reading.phrases if phrase.aspect), None)
    if not reading.elliptical:
        focus.aspect = reading.spell(aspect) if aspect else None
    _note_mentions(focus, reading)
    focus.narrating = reading.narrates or (reading.asks and reading.says(reading.grammar.cues.listener))
    focus.comparing = any(phrase.is_specific for phrase in reading.phrases) and bool(focus.mentioned)
    focus.seeking = _sought(reading)
    return step


def hear(focus: Focus, reply: Reading) -> None:
    """Take in the bot's answer: where a name was asked for, the one that it gives may be talked about next."""
    if name := first_new_name(reply, [*focus.topics[:1], *focus.mentioned]):
        if focus.seeking:
            focus.answer = name.model_copy(update={"person": focus.seeking == "person"})
        else:
            focus.mentioned = [*focus.mentioned[: MOST_MENTIONED - 1], name]
    nouns = [word for word in reply.words if word.tag in SPECIFIC]
    focus.seeking, focus.heard = None, list(dict.fromkeys(reply.stems(nouns)))[:MOST_HEARD]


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
    if (topic := focus.topic) and reading.varies and topic.base and _replaces_complement(reading, topic):
        turn_to(focus, named(topic.base, reading.grammar.code).model_copy(update={"base": topic.base}))
        return Step(Move.FOLLOW_UP, [topic.base])
    if (
        subject
        and focus.asked_back
        and not (reading.asks or reading.requests or subject.aspect or subject.article is Tag.MY)
    ):
        subject = None  # it answers the question that was put
    if subject is None and focus.topic is None and focus.answer is None:
        subject = _best_there_is(reading)
    if subject is None:
        stands_alone = reading.is_sum or reading.personal or reading.says(reading.grammar.cues.oneself)
        return Step(Move.STAY) if stands_alone else _follow_up(focus, reading)
    return _take_up(focus, reading, subject)


def _take_up(focus: Focus, reading: Reading, subject: Phrase) -> Step:
    if old := next((each for each in focus.topics[:RECENT_TOPICS] if _names_in_part(reading, each, focus)), None):
        return Step(turn_to(focus, old), _missing(reading, [old]))
    new = referent(reading, subject)
    if old := _called_for_short(focus, reading, subject, new):
        return Step(turn_to(focus, old), _missing(reading, [old]))
    if (topic := focus.topic) and _names(reading, topic) and not set(new.stems) > set(topic.stems):
        return Step(Move.STAY)
    if _goes_on_with(focus, reading, subject, new):
        focus.answer = new if new.name else focus.answer
        return Step(Move.FOLLOW_UP, _missing(reading, focus.topics[:1]))
    repeated = [focus.aspect] if reading.elliptical and focus.aspect and not subject.aspect else []
    compared = [topic] if topic and _lacks_a_side(reading) else []
    move = turn_to(focus, new)
    drifts = focus.narrating and reading.narrates and not new.name
    return Step(Move.DRIFT if drifts else move, repeated + _missing(reading, compared))


def _follow_up(focus: Focus, reading: Reading) -> Step:
    if reading.pronoun is None or reading.pronoun.tag is Tag.DEMONSTRATIVE:
        old = next((each for each in focus.topics if _names(reading, each)), None)
        if old and not (focus.closed and old is focus.topics[0]):
            return Step(turn_to(focus, old))
    meant = pointed_to(focus, reading)
    if meant and (focus.topic is None or meant[0] is not focus.topic) and len(meant) == 1:
        turn_to(focus, meant[0])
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


def _called_for_short(focus: Focus, reading: Reading, subject: Phrase, new: Referent) -> Referent | None:
    """The earlier topic that "Neto" or "a anemia" stands for."""
    definite = subject.determiner is not None and subject.determiner.tag in (Tag.DEFINITE, Tag.OF)
    for old in [*focus.topics, *filter(None, [focus.answer])]:
        shortens = set(new.stems) < set(old.stems) and not old.plural
        if shortens and ((old.name and new.name) or (definite and not reading.defines)):
            return old
        if len(old.stems) > 1 and new.text.removesuffix("s") == "".join(stem[0] for stem in old.stems).upper():
            return old
    return None


def _names_in_part(reading: Reading, topic: Referent, focus: Focus) -> bool:
    """It has some of the topic's name, and not as a part of another: "Neto" but not "Pedro Neto"."""
    if not topic.name or not (topic is focus.topic or topic.person):
        return False
    for phrase in reading.phrases:
        names = set(reading.stems([word for word in phrase.words if word.tag is Tag.NAME]))
        said = names or set(reading.stems([word for word in phrase.words if word.tag is Tag.NOUN]))
        if not said.isdisjoint(topic.stems) and (phrase.joined or not names or names <= set(topic.stems)):
            return True
    return False


def _goes_on_with(focus: Focus, reading: Reading, subject: Phrase, new: Referent) -> bool:
    """Whether a subject is a detail of the present topic: from the last answer, or from the story being told."""
    if focus.topic is None or reading.defines:
        return False
    if set(new.stems) <= set(focus.heard):
        return not (new.name and reading.requests)
    if focus.narrating and reading.narrates and subject.article is Tag.DEFINITE and not new.name:
        return True  # "a internet caiu", "reiniciei o modem"
    cues = reading.grammar.cues
    nameless = not any(word.tag is Tag.NAME for word in subject.words)
    return (
        focus.topic.name
        and nameless
        and reading.asks
        and reading.says(cues.past)
        and not reading.says(cues.originating)
    )


def _names(reading: Reading, topic: Referent) -> bool:
    return bool(topic.stems) and set(reading.stems(reading.words)).issuperset(topic.stems)


def _missing(reading: Reading, meant: list[Referent]) -> list[str]:
    return [each.text for each in meant if not _names(reading, each)]


def _lacks_a_side(reading: Reading) -> bool:
    """It compares, but names only one thing."""
    sides = sum(1 + phrase.joined for phrase in reading.phrases if phrase.words)
    return sides < 2 and reading.says(reading.grammar.cues.comparing)


def _note_mentions(focus: Focus, reading: Reading) -> None:
    for phrase in reading.phrases:
        if any(word.tag in SPECIFIC for word in phrase.words):
            new = referent(reading, phrase)
            if not (focus.topic and set(new.stems) <= set(focus.topic.stems)):
                focus.mentioned = [new, *(old for old in focus.mentioned if old.stems != new.stems)][:MOST_MENTIONED]


def _sought(reading: Reading) -> Sought | None:
    grammar, chooses = reading.grammar, reading.has(Tag.WHICH, Tag.SUGGEST)
    if reading.has(Tag.WHO) or (chooses and reading.says(grammar.cues.offices)):
        return "person"
    picks_one = (
        reading.has(Tag.SUGGEST) or reading.says(grammar.cues.ranking) or any(each.is_kind for each in reading.phrases)
    )
    return "thing" if chooses and picks_one else None
