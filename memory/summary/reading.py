"""What one message says about its own subject: whether it names one, or leans on the conversation for it."""

from dataclasses import dataclass, field

from akira.memory.language import stem
from akira.memory.quoting import clipped
from akira.memory.summary.grammar import ASKING, FINITE, NOUNS, REQUESTING, SPECIFIC, VERBS, Grammar, Tag
from akira.memory.summary.phrases import Part, Phrase, clauses, phrases
from akira.memory.summary.tagging import Sentence, Word, tagged

LONGEST_READ = 600
"""Of a longer message only the start and the end are read, which is where people say what they want."""
LONGEST_TOPIC = 80
SHORTEST_LONE_TOPIC = 5
"""An unknown word of fewer letters, sent alone, is taken for an interjection."""

_OPENING = frozenset({Tag.SOCIAL, Tag.ASIDE, Tag.SWITCH, Tag.AND, Tag.BUT, Tag.ADVERB, Tag.COMMA})
_SUBSTANCE = (NOUNS - {Tag.VAGUE}) | ASKING | REQUESTING | {Tag.VERB, Tag.NONFINITE, Tag.BACK, Tag.ELLIPSIS, Tag.OTHER}


@dataclass(slots=True)
class Reading:
    text: str
    grammar: Grammar
    language: str | None
    """None where the message gives no clear sign."""
    words: list[Word] = field(default_factory=list)
    """Less those of asides."""
    phrases: list[Phrase] = field(default_factory=list)
    subject: Phrase | None = None
    """What the message itself puts up for talk."""
    pronoun: Word | None = None
    """The first word that points outside the message."""
    asks: bool = False
    requests: bool = False
    elliptical: bool = False
    """It asks the last question again about something else: "e do Japão?"."""

    @property
    def is_chatter(self) -> bool:
        if self.has(*_SUBSTANCE):
            return False
        return not (self.asks and any(word.tag not in (Tag.SOCIAL, Tag.COMMA, Tag.SPEAKER) for word in self.words))

    def has(self, *tags: Tag) -> bool:
        return any(word.tag in tags for word in self.words)

    def says(self, keys: frozenset[str]) -> bool:
        return any(word.key in keys for word in self.words)

    def spell(self, words: list[Word]) -> str:
        """The words as the user wrote them."""
        return self.text[words[0].start : words[-1].end][:LONGEST_TOPIC]

    def stems(self, words: list[Word]) -> list[str]:
        content = NOUNS | {Tag.ADJECTIVE, Tag.NUMBER}
        return [stem(word.key, self.grammar.code) for word in words if word.tag in content]


def read(text: str, usual_language: str) -> Reading:
    text = clipped(text, LONGEST_READ)
    grammar, sentences, clear = tagged(text, usual_language)
    reading = Reading(text, grammar, grammar.code if clear else None)
    for sentence in sentences:
        _read_sentence(reading, sentence)
    return reading


def _read_sentence(reading: Reading, sentence: Sentence) -> None:
    grammar = reading.grammar
    in_aside = False
    for clause in clauses(sentence.words):
        body = next((clause[at:] for at, word in enumerate(clause) if word.tag not in _OPENING), [])
        asks = bool(body) and (sentence.marked or _opens_a_question(body, grammar))
        requests = any(word.tag in REQUESTING for word in body)
        in_aside = in_aside or any(word.tag is Tag.ASIDE for word in clause)
        if in_aside and not (asks or requests or any(word.tag is Tag.BACK for word in clause)):
            continue
        if requests and not asks and any(word.tag is Tag.ASIDE for word in body):
            continue
        reading.words += clause
        reading.asks |= sentence.marked and not body and clause[0].tag is not Tag.SOCIAL  # "e agora?"
        if body:
            _read_clause(reading, body, asks=asks, continues=clause[0].tag is Tag.AND)
            reading.asks |= asks
            reading.requests |= requests


def _opens_a_question(body: list[Word], grammar: Grammar) -> bool:
    first = body[1] if body[0].tag in (Tag.PREPOSITION, Tag.OF) and body[1:] else body[0]
    if first.tag is Tag.WHICH and len(body) == 2 and body[1].tag not in VERBS | {Tag.ASPECT}:
        return False  # an exclamation: "que chatice"
    return first.tag in grammar.question_openers or grammar.closed.get(first.key.split("_")[-2:][0]) in ASKING


def _read_clause(reading: Reading, body: list[Word], *, asks: bool, continues: bool) -> None:
    found = phrases(body, reading.grammar)
    reading.phrases += found
    if reading.subject is None and reading.pronoun is None:
        reading.pronoun = _pointing_out(body, found, reading.grammar)
    if reading.pronoun or body[0].tag is Tag.CONDITION:
        return
    if any(word.tag in VERBS or word.tag is Tag.BACK for word in body) or body[0].tag in ASKING:
        subject = _subject_of_question(body, found, reading.grammar) if asks else _subject_of_statement(body, found)
    else:
        continues = continues or body[0].tag is Tag.ELLIPSIS
        subject = _subject_of_fragment(body, found, asks=asks, continues=continues)
        reading.elliptical |= continues and subject is not None
    # What is asked counts for more than what was said to lead up to it.
    if subject and (reading.subject is None or (asks and not reading.asks)):
        reading.subject = subject


def _pointing_out(body: list[Word], found: list[Phrase], grammar: Grammar) -> Word | None:
    for at, word in enumerate(body):
        after = body[at + 1 :]
        if word.tag is Tag.DEMONSTRATIVE and not (after and after[0].tag in (Tag.NAME, Tag.VAGUE, Tag.SPEAKER)):
            return word
        if word.tag is not Tag.PRONOUN:
            continue
        names_more = any(phrase.is_specific and phrase.words[0].start > word.start for phrase in found)
        if word.key in grammar.agreement["place"] and names_more:
            continue  # "is there life on Mars", "diz lá o que é"
        stands_for_a_clause = any(each.key in grammar.infinitive for each in after[1:3]) and any(
            each.tag in VERBS for each in after[2:4]
        )
        if not (names_more and stands_for_a_clause and word.key in grammar.agreement["thing"]):
            return word
    return None


def _subject_of_question(body: list[Word], found: list[Phrase], grammar: Grammar) -> Phrase | None:
    specific = [phrase for phrase in found if phrase.is_specific]
    core = next((phrase for phrase in specific if phrase.part is Part.CORE), None)
    if any(word.tag in REQUESTING or word.tag is Tag.BACK for word in body):
        return core or _placed(found) or _subject_of_statement(body, found)
    if any(word.tag is Tag.OTHER for word in body):
        return None
    if core is None:
        return _without_core(body, found, specific)
    if grammar.drops_subjects and body[0].tag in VERBS:
        # "precisa de receita?" has lost its subject. Only a lot of news makes such a question stand alone.
        infinitive = any(word.tag is Tag.NONFINITE for word in body)
        return (
            core
            if core.aspect or (len(specific) > 1 and core is specific[0]) or (infinitive and core.is_name)
            else None
        )
    return core


def _without_core(body: list[Word], found: list[Phrase], specific: list[Phrase]) -> Phrase | None:
    if not specific or any(phrase.aspect and not phrase.words for phrase in found):
        return None
    if len(specific) > 1:
        return specific[0]
    # "o que fazer em Lisboa?" has no verb whose subject could be missing.
    impersonal = body[0].tag in ASKING and not any(word.tag in FINITE for word in body)
    return _placed(found) or (specific[0] if impersonal and any(word.tag in VERBS for word in body) else None)


def _placed(found: list[Phrase]) -> Phrase | None:
    """A kind of thing made specific by what follows it: "hotel em Luanda", "remédio para tosse"."""
    for kind, rest in zip(found, found[1:], strict=False):
        if kind.is_kind and rest.is_specific:
            return Phrase([*kind.words, *rest.words], kind.aspect, Part.CORE, kind.determiner, kind.after_verb)
    return None


def _subject_of_statement(body: list[Word], found: list[Phrase]) -> Phrase | None:
    specific = [phrase for phrase in found if phrase.is_specific]
    core = next((phrase for phrase in specific if phrase.part is Part.CORE), None)
    announced = any(word.tag in (Tag.ABOUT, Tag.BACK) for word in body) or body[0].tag is Tag.REQUEST
    if core or (core := _placed(found)):
        return core
    kind = next((phrase for phrase in found if phrase.is_kind and phrase.part is Part.CORE), None)
    article = kind.determiner.tag if kind and kind.determiner else None
    if kind and (article is Tag.MY or (announced and article is None) or (body[0].tag is Tag.SUGGEST)):
        return kind
    return next((phrase for phrase in specific if phrase.is_name or announced), None)


def _subject_of_fragment(body: list[Word], found: list[Phrase], *, asks: bool, continues: bool) -> Phrase | None:
    first = next((phrase for phrase in found if phrase.is_specific), None)
    if first is None or any(word.tag is Tag.OTHER for word in body):
        return None
    if first.part is Part.OBLIQUE:
        return first if continues and body[0].tag is Tag.OF else _placed(found)
    if first.is_name or first.aspect or first.determiner or body[0].tag in (Tag.ELLIPSIS, Tag.ABOUT):
        return first
    lone = sum(word.tag in SPECIFIC for word in first.words) == len(first.words) == 1
    # A bare word with a question mark may be a verb or adjective that no list has: "enferruja?", "e viciante?".
    return None if lone and (asks or continues or len(first.words[0].key) < SHORTEST_LONE_TOPIC) else first
