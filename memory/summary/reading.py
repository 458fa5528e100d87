"""What one message says about its own subject: whether it names one, or leans on the conversation for it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import Enum, auto
from itertools import pairwise

from akira.language import stem
from akira.language.dates import periods
from akira.language.grammar import ASKING, FINITE, NOUNS, REQUESTING, VERBS, Grammar, Tag
from akira.language.reading import read
from akira.language.signals import LIKELY
from akira.memory.quoting import clipped
from akira.memory.summary.phrases import Part, Phrase, clauses, phrases
from akira.memory.summary.subjects import Clause, pointing_out, subject_of
from akira.memory.summary.words import Sentence, Word, tagged
from akira.state.summary import Focus

LONGEST_READ = 600
"""Of a longer message only the start and the end are read, which is where people say what they want."""
LONGEST_TOPIC = 80

_CONTENT = NOUNS | {Tag.ADJECTIVE, Tag.NUMBER}
_PLEASANTRY = frozenset({Tag.SOCIAL, Tag.COMMA, Tag.SPEAKER})
_OPENING = frozenset({Tag.SOCIAL, Tag.ASIDE, Tag.SWITCH, Tag.AND, Tag.BUT, Tag.ADVERB, Tag.COMMA})
_SUBSTANCE = (NOUNS - {Tag.VAGUE}) | ASKING | REQUESTING | {Tag.VERB, Tag.NONFINITE, Tag.BACK, Tag.ELLIPSIS, Tag.OTHER}


@dataclass(slots=True)
class Parse:
    text: str
    grammar: Grammar
    language: str | None
    """None where the message gives no clear sign."""
    words: list[Word] = field(default_factory=list)
    """Less those of asides."""
    tags: set[Tag] = field(default_factory=set)
    keys: set[str] = field(default_factory=set)
    said: set[str] = field(default_factory=set)
    """The stems of `words`."""
    phrases: list[Phrase] = field(default_factory=list)
    subject: Phrase | None = None
    """What the message itself puts up for talk."""
    pronoun: Word | None = None
    """The first word that points outside the message."""
    asks: bool = False
    requests: bool = False
    defines: bool = False
    """It asks what its subject is."""
    personal: bool = False
    """It asks about the listener's own life."""
    varies: bool = False
    """It is only a new circumstance or complement: "e em Benguela?", "e de café?"."""
    elliptical: bool = False
    """It asks the last question again about something else: "e do Japão?"."""

    @property
    def is_chatter(self) -> bool:
        if self.has(*_SUBSTANCE) or (self.has(Tag.ADJECTIVE) and self.says(self.grammar.cues.adjusting)):
            return False
        # "é grave", without its question mark and perhaps without its accent
        if [word.tag for word in self.words[:2]] in ([Tag.COPULA, Tag.ADJECTIVE], [Tag.AND, Tag.ADJECTIVE]):
            return False
        return not (self.asks and any(word.tag not in _PLEASANTRY for word in self.words))

    @property
    def narrates(self) -> bool:
        return self.has(*FINITE) and not (self.asks or self.requests or self.has(Tag.SWITCH, Tag.BACK))

    @property
    def identifies(self) -> bool:
        """It asks who someone named is."""
        only = self.phrases[0] if len(self.phrases) == 1 else None
        return bool(only and only.is_name and not only.aspect) and {Tag.WHO, Tag.COPULA} <= self.tags

    @property
    def is_sum(self) -> bool:
        return sum(word.tag is Tag.NUMBER for word in self.words) > 1 and not self.has(*NOUNS, Tag.PRONOUN, Tag.VERB)

    def has(self, *tags: Tag) -> bool:
        return not self.tags.isdisjoint(tags)

    def says(self, keys: frozenset[str]) -> bool:
        return not self.keys.isdisjoint(keys)

    def spell(self, words: list[Word]) -> str:
        """The words as the user wrote them."""
        return self.text[words[0].start : words[-1].end][:LONGEST_TOPIC]

    def stems(self, words: list[Word]) -> list[str]:
        return [stem(word.key, self.grammar.code) for word in words if word.tag in _CONTENT]


def parse(text: str, usual_language: str) -> Parse:
    text = clipped(text, LONGEST_READ)
    grammar, sentences, clear = tagged(text, usual_language)
    parsed = Parse(text, grammar, grammar.code if clear else None)
    for sentence in sentences:
        _read_sentence(parsed, sentence)
    parsed.keys, parsed.said = {word.key for word in parsed.words}, set(parsed.stems(parsed.words))
    return parsed


def _read_sentence(parsed: Parse, sentence: Sentence) -> None:
    grammar = parsed.grammar
    in_aside, is_social = False, any(word.tag is Tag.SOCIAL for word in sentence.words)
    for words in clauses(sentence.words):
        tags = {word.tag for word in words}
        body = next((words[at:] for at, word in enumerate(words) if word.tag not in _OPENING), [])
        asks = (sentence.marked and not tags <= _PLEASANTRY) or _opens_a_question(words, body, grammar)
        requests = not tags.isdisjoint(REQUESTING)
        in_aside = in_aside or Tag.ASIDE in tags
        if _is_remark(words, body, grammar, asks=asks) or (in_aside and not (asks or requests or Tag.BACK in tags)):
            continue
        parsed.words += words
        parsed.tags |= tags
        if body:
            lead, is_last = words[: -len(body)], words[-1] is sentence.words[-1]
            _read_clause(parsed, Clause(lead, body, phrases(body, grammar), grammar, asks, is_last, is_social))
        parsed.asks |= asks
        parsed.requests |= requests


def _is_remark(words: list[Word], body: list[Word], grammar: Grammar, *, asks: bool) -> bool:
    """An exclamation, or something said about the chat itself."""
    if any(word.tag is Tag.ASIDE for word in words) and any(word.key in grammar.cues.languages for word in words):
        return True
    exclaims = bool(body) and body[0].key in grammar.cues.exclaiming
    return not asks and (exclaims or any(word.tag is Tag.ASIDE for word in body))


def _opens_a_question(words: list[Word], body: list[Word], grammar: Grammar) -> bool:
    if not body or (body[0].tag in FINITE and any(word.tag is Tag.ASIDE for word in words)):
        return False
    first = body[1] if body[0].tag in (Tag.PREPOSITION, Tag.OF) and body[1:] else body[0]
    if first is body[0] and first.key in grammar.cues.exclaiming:
        # "que chatice" and "que vou sair" are no questions; "que livro recomendas" is.
        return len(body) > 2 and body[1].tag in NOUNS | {Tag.COPULA} and any(word.tag in VERBS for word in body)
    return first.tag in grammar.question_openers


def _read_clause(parsed: Parse, clause: Clause) -> None:
    parsed.phrases += clause.phrases
    if parsed.subject is None and parsed.pronoun is None:
        parsed.pronoun = pointing_out(clause)
    if clause.is_personal and pointing_out(clause) is None:
        parsed.personal, parsed.pronoun = True, None
    subject = None if parsed.pronoun else subject_of(clause)
    # What is asked counts for more than what was said to lead up to it.
    if subject and (parsed.subject is None or (clause.asks and not parsed.asks)):
        parsed.subject, parsed.defines = subject, clause.defines
        parsed.elliptical = clause.continues and clause.is_fragment and clause.is_last
    if clause.continues and clause.is_fragment and clause.specific:
        parsed.varies = clause.specific[0].part is Part.OBLIQUE


# Grammar shows what a message could be leaning on. The learned `follow_up` signal shows how likely it is to lean at
# all. A wrong subject sends recall astray, so the less hold the topic has, the surer the signal must be.


# The least `follow_up` signal with which a message takes the topic.
AFTER_SILENCE = 0.5
LOOSE_TOPIC = 0.35
"""The topic was only named in one question, or there has been a pause since."""
OWN_AFFAIRS = 0.25
"""The message asks about the user's life or the group's, which memory answers and the topic does not."""
HELD_TOPIC = 0.02
"""The message is long, though the topic has lasted or was asked for by name."""
LONG, VERY_LONG = 4, 6
"""In content words."""

_ANY_DAY = datetime(2000, 7, 1, tzinfo=UTC)


class Gap(Enum):
    """What has passed since the topic was last spoken of."""

    NONE = auto()
    PAUSE = auto()
    SILENCE = auto()


def stands_alone(focus: Focus, parsed: Parse, gap: Gap) -> bool:
    if focus.topic is None or parsed.has(Tag.BACK):
        return False
    size, likelihood = len(read(parsed.text).terms), read(parsed.text).signals["follow_up"]
    asks_again = parsed.elliptical or parsed.varies
    if gap is Gap.SILENCE:
        return likelihood < AFTER_SILENCE or size >= LONG or (parsed.subject is not None and not asks_again)
    if asks_again or _points_outside(parsed, size) or not (parsed.asks or parsed.requests or size >= LONG):
        return False
    opens_with_a_verb = parsed.grammar.drops_subjects and any(word.tag in FINITE for word in parsed.words[:1])
    lacks_subject = opens_with_a_verb and size < LONG
    is_held = gap is Gap.NONE and (focus.established or focus.narrating or focus.topic.introduced or lacks_subject)
    if size > 1 and _is_about_own_affairs(parsed):
        return likelihood < (OWN_AFFAIRS if is_held else AFTER_SILENCE)
    if is_held:
        return size >= LONG and likelihood < HELD_TOPIC
    return parsed.has(*NOUNS - {Tag.ASPECT}) and likelihood < (LOOSE_TOPIC if size > 1 else OWN_AFFAIRS)


def _points_outside(parsed: Parse, size: int) -> bool:
    """It has a pronoun, and is too short to hold what the pronoun stands for or names nothing before it."""
    pronoun = parsed.pronoun
    if pronoun is None or not LONG <= size < VERY_LONG:
        return pronoun is not None and size < LONG
    return not any(each.is_specific and each.words[0].start < pronoun.start for each in parsed.phrases)


def _is_about_own_affairs(parsed: Parse) -> bool:
    """It says "my" or "we", has a verb in the first person of the past, names a date or asks what was decided."""
    grammar, shared = parsed.grammar, read(parsed.text)
    names_a_thing = any(each.is_specific or each.is_kind for each in parsed.phrases)
    return (
        not grammar.cues.own.isdisjoint([*shared.words, *map("_".join, pairwise(shared.words))])
        or any(word.tag is Tag.VERB and word.key.endswith(grammar.own_endings) for word in parsed.words)
        or (names_a_thing and max(shared.signals[label] for label in ("thread", "catch_up", "advice")) >= LIKELY)
        or bool(periods(parsed.text, _ANY_DAY, UTC))
    )
