"""Moves a conversation's focus with each message: a new topic, a follow-up, a return, or chatter."""

from dataclasses import dataclass, field
from enum import Enum, auto

from akira.language import stopwords
from akira.language.grammar import SPECIFIC, Tag
from akira.memory.summary.phrases import Phrase
from akira.memory.summary.reading import Gap, Parse, parse, stands_alone
from akira.memory.summary.referents import (
    RECENT_TOPICS,
    Reply,
    agrees,
    asks_about_a_thing,
    called_by_its_kind,
    goes_on_with,
    is_a_part,
    named,
    pointed_to,
    referent,
    topic_by_alias,
)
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


def leans(parsed: Parse) -> bool:
    """Whether a message needs a topic from somewhere else."""
    return parsed.subject is None and not parsed.is_chatter and not parsed.has(Tag.SWITCH, Tag.BACK)


def advance(focus: Focus, parsed: Parse, gap: Gap) -> Step:
    """Take in a user's message."""
    if parsed.has(Tag.SWITCH) and not parsed.pronoun:
        focus.closed, focus.answer, focus.asked_back = True, None, False
    if parsed.is_chatter:
        focus.asked_back = False
        return Step(Move.CHATTER)
    alone = stands_alone(focus, parsed, gap)
    passing, focus.passing = None if alone else focus.passing, None
    if passing and focus.topic and agrees(parsed, passing) and not agrees(parsed, focus.topic):
        turn_to(focus, passing)
    step = _by_itself(focus, parsed) if alone else _step(focus, parsed)
    if (
        passing
        and step.move is Move.FOLLOW_UP
        and not parsed.subject
        and (not parsed.pronoun or agrees(parsed, passing))
    ):
        step.unsaid.extend(text for text in _missing(parsed, [passing]) if text not in step.unsaid)
    focus.asked_back = parsed.personal
    focus.established = step.move is not Move.NEW and (not alone or _names_topic(focus, parsed))
    if not (parsed.elliptical or parsed.varies):
        focus.aspect = _asked_of(parsed)
    _note_mentions(focus, parsed)
    focus.narrating = parsed.narrates or (parsed.asks and parsed.says(parsed.grammar.cues.listener))
    compares = parsed.says(parsed.grammar.cues.comparing) or (parsed.has(Tag.ADJECTIVE) and not parsed.subject)
    focus.comparing = compares and any(phrase.is_specific for phrase in parsed.phrases)
    focus.seeking = _sought(parsed)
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


def _step(focus: Focus, parsed: Parse) -> Step:
    subject = parsed.subject
    if parsed.asks and parsed.says(parsed.grammar.cues.recalling):
        return Step(Move.STAY)
    if parsed.has(Tag.BACK) and (old := _returned_to(focus, parsed)):
        return Step(turn_to(focus, old), _missing(parsed, [old]) if subject is None else [])
    if (topic := focus.topic) and parsed.varies and topic.base and _replaces_complement(parsed, topic):
        turn_to(focus, named(topic.base, parsed.grammar.code).model_copy(update={"base": topic.base}))
        return Step(Move.FOLLOW_UP, [topic.base])
    if (
        subject
        and focus.asked_back
        and not (parsed.asks or parsed.requests or subject.aspect or subject.article is Tag.MY)
    ):
        subject = None  # it answers the question that was put
    if subject is None and ((focus.topic is None and focus.answer is None) or asks_about_a_thing(focus, parsed)):
        subject = _best_there_is(parsed)
    if subject is None:
        complete = parsed.is_sum or parsed.personal or parsed.says(parsed.grammar.cues.oneself)
        return Step(Move.STAY) if complete else _follow_up(focus, parsed)
    return _take_up(focus, parsed, subject)


def _by_itself(focus: Focus, parsed: Parse) -> Step:
    """A message that needs nothing added. What it names becomes the topic."""
    phrase = parsed.subject or _best_there_is(parsed)
    if phrase is None or parsed.says(parsed.grammar.cues.recalling) or _names_topic(focus, parsed):
        return Step(Move.STAY)
    new = referent(parsed, phrase)
    move = turn_to(focus, topic_by_alias(focus, parsed, phrase, new) or new)
    return Step(Move.DRIFT if focus.narrating and parsed.narrates and not new.name else move)


def _take_up(focus: Focus, parsed: Parse, subject: Phrase) -> Step:
    topic, new = focus.topic, referent(parsed, subject)
    if old := topic_by_alias(focus, parsed, subject, new):
        return Step(turn_to(focus, old), _missing(parsed, [old]))
    if topic and _names(parsed, topic) and not set(new.stems) > set(topic.stems):
        return Step(Move.STAY)
    if topic and goes_on_with(focus, topic, parsed, subject, new):
        focus.answer = new if new.name else focus.answer
        return Step(Move.FOLLOW_UP, _missing(parsed, [topic]))
    if topic and (is_a_part(focus, parsed, subject) or _lacks_a_side(parsed)):
        focus.passing = new
        return Step(Move.FOLLOW_UP, _missing(parsed, [topic]))
    repeated = [focus.aspect] if parsed.elliptical and focus.aspect and not subject.aspect else []
    move = turn_to(focus, new)
    return Step(Move.DRIFT if focus.narrating and parsed.narrates and not new.name else move, repeated)


def _follow_up(focus: Focus, parsed: Parse) -> Step:
    if parsed.pronoun is None or parsed.pronoun.tag is Tag.DEMONSTRATIVE:
        old = next((each for each in focus.topics if _names(parsed, each)), None)
        if old and not (focus.closed and old is focus.topics[0]):
            return Step(turn_to(focus, old))
    if old := called_by_its_kind(focus, parsed):
        turn_to(focus, old)
        return Step(Move.FOLLOW_UP, _missing(parsed, [old]))
    meant = pointed_to(focus, parsed)
    if meant and (focus.topic is None or meant[0] is not focus.topic) and len(meant) == 1:
        turn_to(focus, meant[0])
    if parsed.varies and focus.aspect:
        return Step(Move.FOLLOW_UP, [focus.aspect, *_missing(parsed, meant)])
    return Step(Move.FOLLOW_UP, _missing(parsed, meant))


def _returned_to(focus: Focus, parsed: Parse) -> Referent | None:
    said = {stem for phrase in parsed.phrases for stem in parsed.stems(phrase.words)}
    old = max(focus.topics, key=lambda each: len(said.intersection(each.stems)), default=None)
    if old and said.intersection(old.stems):
        return old
    if parsed.subject or not focus.topics:
        return None
    return focus.topics[-1] if parsed.says(parsed.grammar.cues.first) else focus.topics[: 1 if focus.closed else 2][-1]


def _replaces_complement(parsed: Parse, topic: Referent) -> bool:
    """Whether "e de café?" or "e em Benguela?" takes the place of the topic's own "de vinho" or "em Luanda"."""
    own = parse(topic.text, parsed.grammar.code)
    return any(own.has(tag) and parsed.has(tag) for tag in (Tag.OF, Tag.PREPOSITION))


def _best_there_is(parsed: Parse) -> Phrase | None:
    """With no topic to lean on, any phrase is better than none."""
    return max((phrase for phrase in parsed.phrases if phrase.words), key=lambda each: each.is_specific, default=None)


def _names(parsed: Parse, topic: Referent) -> bool:
    return bool(topic.stems) and parsed.said.issuperset(topic.stems)


def _names_topic(focus: Focus, parsed: Parse) -> bool:
    return focus.topic is not None and _names(parsed, focus.topic)


def _missing(parsed: Parse, meant: list[Referent]) -> list[str]:
    return [each.text for each in meant if not _names(parsed, each)]


def _lacks_a_side(parsed: Parse) -> bool:
    """It compares, but names only one thing."""
    sides = sum(1 + phrase.joined for phrase in parsed.phrases if phrase.words)
    return sides < 2 and parsed.says(parsed.grammar.cues.comparing)


def _asked_of(parsed: Parse) -> str | None:
    """What a message wants to know of its subject, which "e o outro?" asks again: an aspect, or else a verb."""
    aspect = next((phrase.aspect for phrase in parsed.phrases if phrase.aspect), None)
    verbs = [word for word in parsed.words if word.tag in (Tag.VERB, Tag.NONFINITE) and parsed.asks]
    words = aspect or [word for word in verbs if word.key not in stopwords(parsed.grammar.code)][-1:]
    return parsed.spell(words) if words else None


def _note_mentions(focus: Focus, parsed: Parse) -> None:
    own = set(focus.topic.stems if focus.topic else [])
    for phrase in parsed.phrases[-MOST_MENTIONED:]:
        if any(word.tag in SPECIFIC for word in phrase.words) and not own.issuperset(parsed.stems(phrase.words)):
            new = referent(parsed, phrase)
            focus.mentioned = [new, *(old for old in focus.mentioned if old.stems != new.stems)][:MOST_MENTIONED]


def _sought(parsed: Parse) -> Sought | None:
    grammar, chooses = parsed.grammar, parsed.has(Tag.WHICH, Tag.SUGGEST)
    if parsed.identifies:
        return None
    if parsed.has(Tag.WHO) or (chooses and parsed.says(grammar.cues.offices)):
        return "person"
    picks_one = (
        parsed.has(Tag.SUGGEST) or parsed.says(grammar.cues.ranking) or any(each.is_kind for each in parsed.phrases)
    )
    return "thing" if chooses and picks_one else None
