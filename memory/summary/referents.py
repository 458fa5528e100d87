"""The things that a message or a reply names, and whether each is new or points back to one in focus."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from akira.language import fold, stem, words
from akira.language.grammar import SPECIFIC, Grammar, Tag, fittest
from akira.language.tokens import LINK
from akira.memory.summary.phrases import Phrase, head_of
from akira.memory.summary.reading import Parse, parse
from akira.memory.summary.words import Word
from akira.state.summary import Focus, Gender, Referent


def referent(parsed: Parse, phrase: Phrase) -> Referent:
    words, article = phrase.words, phrase.determiner
    head = head_of(words, parsed.grammar)
    name = words[0].tag is Tag.NAME or (len(words) == 1 and head.capital and head.tag in SPECIFIC)
    cut = phrase.complement or next((at for at, word in enumerate(words) if word.tag is Tag.OF), None)
    has_article = article is not None and article.tag is Tag.DEFINITE
    return Referent(
        text=parsed.spell(words),
        stems=parsed.stems(words),
        base=parsed.spell(words[:cut]) if cut and not name else None,
        name=name,
        person=_is_a_person(parsed, phrase) if name else (False if parsed.defines else None),
        introduced=parsed.defines
        or parsed.requests
        or parsed.identifies
        or parsed.words[0].key in parsed.grammar.cues.manner,
        plural=phrase.joined or (head.key.endswith("s") and (has_article or not name)),
        gender=_gender(parsed, article),
    )


def _is_a_person(parsed: Parse, name: Phrase) -> bool | None:
    if parsed.defines or not name.words[-1].capital:
        return False
    one = not (name.joined or (name.determiner and name.words[-1].key.endswith("s")))
    return (one and (parsed.identifies or parsed.says(parsed.grammar.cues.personal))) or None


def named(text: str, language: str) -> Referent:
    """The referent of a topic that is known only by its text."""
    parsed = parse(text, language)
    stems = parsed.stems(parsed.words)
    return Referent(text=text, stems=stems, name=text[:1].isupper(), plural=text.endswith("s") and text.islower())


def pointed_to(focus: Focus, parsed: Parse) -> list[Referent]:
    """What a follow-up is about: the topic, unless its pronoun or its verb fits something else better."""
    topic, pronoun = focus.topic, parsed.pronoun
    if topic is None:
        return [focus.answer] if focus.answer else []
    features = {name for name, keys in parsed.grammar.agreement.items() if pronoun and pronoun.key in keys}
    gender = _gender(parsed, pronoun)
    if "person" in features or (parsed.says(parsed.grammar.cues.personal) and not parsed.has(Tag.MY)):
        person = _person(focus, topic, gender)
        # A name that has been the topic for a while may be a person's too.
        in_doubt = person is focus.answer and focus.established and topic.name and topic.person is None
        return [person, topic] if in_doubt and "person" in features else [person]
    if _picks_one_of_two(parsed):
        features.add("both")
    if features & {"plural", "both"} or parsed.says(parsed.grammar.cues.comparing):
        return _several(focus, topic, parsed, features)
    if "thing" in features and not parsed.grammar.drops_subjects and (topic.plural or topic.person):
        return _thing(focus, topic)
    if (answer := focus.answer) and answer.person and gender:
        return [answer] if topic.gender not in (None, gender) else [answer, topic]
    if answer and not answer.person:
        if topic.person and gender and parsed.grammar.drops_subjects:
            focus.answer = None
            return [topic]
        return [answer, topic]
    if gender and topic.gender not in (None, gender):
        return [*[each for each in focus.mentioned if each.gender == gender][:1], topic]
    return [topic]


def agrees(parsed: Parse, thing: Referent) -> bool:
    """Whether the message has a pronoun whose gender and number the thing may have."""
    if parsed.pronoun is None or parsed.pronoun.tag is not Tag.PRONOUN:
        return False
    gender, plural = _gender(parsed, parsed.pronoun), parsed.pronoun.key in parsed.grammar.agreement["plural"]
    return (thing.name or plural == thing.plural) and (gender is None or thing.gender in (None, gender))


def _thing(focus: Focus, topic: Referent) -> list[Referent]:
    """What "it" is, when the topic is a person or several things."""
    before = [each for each in focus.topics[1:4] if not (each.plural or each.person)][:1]
    if not topic.person:
        return before or [topic]
    return [*[each for each in [focus.answer, *focus.mentioned, *before] if each and not each.person][:1], topic]


def _picks_one_of_two(parsed: Parse) -> bool:
    """As in "qual é melhor?" and "which is cheaper?"."""
    tags = [word.tag for word in parsed.words if word.tag not in (Tag.ADVERB, Tag.AND)]
    picks = parsed.says(parsed.grammar.cues.picking) and not parsed.phrases
    return picks and tags[:3] == [Tag.WHICH, Tag.COPULA, Tag.ADJECTIVE]


def _person(focus: Focus, topic: Referent, gender: Gender | None) -> Referent:
    answer = [focus.answer] if focus.answer else []
    sought = [each for each in answer if each.person]
    known = [each for each in focus.topics[1:3] if each.person]
    # Someone who has been "he" before stays "he", whoever else the answer named.
    ranked = [*([topic] if topic.person else []), *sought, topic, *known, *focus.topics[1:2], *answer, *focus.mentioned]
    fitting = (each for each in ranked if gender is None or each.gender in (None, gender))
    found = next((each for each in fitting if each.person or (each.name and each.person is None)), topic)
    if found.name:
        found.person, found.gender = True, gender or found.gender
    return found


def _several(focus: Focus, topic: Referent, parsed: Parse, features: set[str]) -> list[Referent]:
    names_the_other = any(phrase.is_specific for phrase in parsed.phrases)
    if topic.plural or (names_the_other and "plural" not in features):
        return [topic]
    before = focus.topics[1:2]
    if "both" in features or parsed.says(parsed.grammar.cues.comparing):
        return [topic, *(focus.mentioned[:1] if focus.comparing else before)]
    if topic.name and topic.person is None:
        topic.plural = not parsed.grammar.drops_subjects  # a band, a team, a firm
        return [topic]
    return [next((each for each in focus.topics[1:4] if each.plural or (each.name and each.person is None)), topic)]


def _gender(parsed: Parse, word: Word | None) -> Gender | None:
    agreement = parsed.grammar.agreement
    if word and word.key in agreement["masculine"]:
        return "masculine"
    return "feminine" if word and word.key in agreement["feminine"] else None


RECENT_TOPICS = 3

_DEFINITE = (Tag.DEFINITE, Tag.OF)


def topic_by_alias(focus: Focus, parsed: Parse, subject: Phrase, new: Referent) -> Referent | None:
    """The earlier topic that the message names by a part of its name, its initials or its kind."""
    named = next((each for each in focus.topics[:RECENT_TOPICS] if _names_in_part(parsed, each, focus)), None)
    if old := named or _called_for_short(focus, parsed, subject, new):
        return old
    # "o declínio do reino"
    has_complement = any(word.tag is Tag.OF for word in subject.words)
    if has_complement and subject.article is Tag.DEFINITE and not (parsed.defines or parsed.has(Tag.NAME)):
        return called_by_its_kind(focus, parsed)
    return None


def called_by_its_kind(focus: Focus, parsed: Parse) -> Referent | None:
    """The earlier topic that "a doença" or "the expedition" stands for."""
    if parsed.pronoun and parsed.pronoun.tag is Tag.PRONOUN:
        return None
    pointing = [each for each in parsed.phrases if each.article in (*_DEFINITE, Tag.DEMONSTRATIVE)]
    kinds = {stem for each in pointing for stem in parsed.stems(each.words[-1:])}
    head = 0 if parsed.grammar.head_first else -1
    return next((each for each in focus.topics[:RECENT_TOPICS] if each.stems and each.stems[head] in kinds), None)


def goes_on_with(focus: Focus, topic: Referent, parsed: Parse, subject: Phrase, new: Referent) -> bool:
    """Whether a subject is a detail of the topic: from the last answer, or from the story being told."""
    if parsed.defines:
        return False
    if set(new.stems) <= set(focus.heard):
        return not (new.name and parsed.requests)
    if focus.narrating and parsed.narrates and subject.article is Tag.DEFINITE and not new.name:
        return True  # "a internet caiu", "reiniciei o modem"
    cues = parsed.grammar.cues
    nameless = not any(word.tag is Tag.NAME for word in subject.words)
    past = parsed.says(cues.past) or (bool(topic.person) and _has_past_verb(parsed))
    return topic.name and nameless and parsed.asks and past


def is_a_part(focus: Focus, parsed: Parse, subject: Phrase) -> bool:
    """Whether, like "quem limpa o tanque?", a question speaks of a thing as if it were known which.

    Taking such a phrase for a new topic loses every follow-up after it, so a topic that has lasted is favoured.
    """
    if _brings_up(parsed, subject):
        return False
    grammar = parsed.grammar
    common, definite = subject.is_common(grammar), subject.article is Tag.DEFINITE
    if not focus.established:
        # A topic of one message is as likely to be dropped as kept, so it takes a noun that needs an "of".
        return common and definite and head_of(subject.words, grammar).key.endswith(grammar.action_endings)
    tags = [word.tag for word in subject.words]
    if tags.count(Tag.NOUN) > 1 or (Tag.OF in tags and tags[-1] is Tag.NOUN):
        return common and definite and Tag.KIND not in tags  # "os filmes de terror" says which
    # Where verbs need no subject, a question's only noun is often not what it is about.
    only = grammar.drops_subjects and sum(phrase.is_specific for phrase in parsed.phrases) == 1
    if definite:
        return common or only or subject.is_a_side
    return only and common and (subject.article is None or parsed.has(Tag.COPULA))


def _brings_up(parsed: Parse, subject: Phrase) -> bool:
    """Whether a message has one of the forms in which people open a topic."""
    cues = parsed.grammar.cues
    if not parsed.asks or parsed.defines or parsed.requests or parsed.elliptical or parsed.personal:
        return True
    how_to = parsed.says(cues.manner) and not (parsed.has(Tag.COPULA) or _has_past_verb(parsed))
    spelt_out = bool(subject.aspect or subject.complement) or parsed.has(Tag.NAME, Tag.MY, Tag.ABOUT)
    return how_to or spelt_out or parsed.says(cues.world)


def asks_about_a_thing(focus: Focus, parsed: Parse) -> bool:
    """Whether, like "quando é a festa?", it asks about a thing when a person has only been mentioned."""
    topic = focus.topic
    if focus.established or parsed.pronoun or not (topic and topic.person) or topic.introduced:
        return False
    a_thing = any(each.is_kind and each.article is Tag.DEFINITE for each in parsed.phrases)
    return a_thing and not (parsed.says(parsed.grammar.cues.past) or _has_past_verb(parsed))


def _has_past_verb(parsed: Parse) -> bool:
    return any(word.tag is Tag.VERB and word.key.endswith(parsed.grammar.past_endings) for word in parsed.words)


def _called_for_short(focus: Focus, parsed: Parse, subject: Phrase, new: Referent) -> Referent | None:
    """The earlier topic that "Neto" or "a anemia" stands for."""
    for old in [*focus.topics, *filter(None, [focus.answer])]:
        shortens = set(new.stems) < set(old.stems) and (old.name or not old.plural)
        if shortens and ((old.name and new.name) or (subject.article in _DEFINITE and not parsed.defines)):
            return old
        if len(old.stems) > 1 and new.text.removesuffix("s") == "".join(stem[0] for stem in old.stems).upper():
            return old
    return None


def _names_in_part(parsed: Parse, topic: Referent, focus: Focus) -> bool:
    """It has some of the topic's name, and not as a part of another: "Neto" but not "Pedro Neto"."""
    if not topic.name or not (topic is focus.topic or topic.person) or parsed.said.isdisjoint(topic.stems):
        return False
    for phrase in parsed.phrases:
        names = set(parsed.stems([word for word in phrase.words if word.tag is Tag.NAME]))
        said = names or set(parsed.stems([word for word in phrase.words if word.tag is Tag.NOUN]))
        if not said.isdisjoint(topic.stems) and (phrase.joined or not names or names <= set(topic.stems)):
            return True
    return False


LONGEST_NAME = 6
"""In words."""

_MAYBE_CAPITAL = re.compile(r"\b[^\W_a-z\d][^\W_]{0,39}")
_PASSED_OVER = re.compile(LINK)


@dataclass(frozen=True)
class Reply:
    text: str
    grammar: Grammar
    keys: list[str]

    @property
    def nouns(self) -> list[str]:
        """The stems of the words that no list has, each once."""
        known = self.grammar.vocabulary
        return self._stems([key for key in dict.fromkeys(self.keys) if key not in known and key.isalpha()])

    @cached_property
    def stems(self) -> set[str]:
        return set(self._stems(self.keys))

    def names(self) -> Iterator[Referent]:
        for run in self._capitals():
            keys = [fold(word[0]) for word in run]
            stems = self._stems([key for key in keys if key not in self.grammar.closed])
            if stems and (len(run) > 1 or self._is_a_name_alone(run[0], keys[0])):
                yield Referent(text=self.text[run[0].start() : run[-1].end()], stems=stems, name=True)

    def _capitals(self) -> Iterator[list[re.Match[str]]]:
        """Runs of capitalised words, continued across "de"."""
        run: list[re.Match[str]] = []
        for word in _MAYBE_CAPITAL.finditer(self.text):
            if not word[0][0].isupper():
                continue
            between = self.text[run[-1].end() : word.start()] if run else ""
            joins = between in (" ", "-", "'", "’") or between.strip(" ") in self.grammar.cues.name_links
            if run and not (joins and len(run) < LONGEST_NAME):
                yield run
                run = []
            if run or not (self._opens_a_sentence(word) and self.grammar.knows(fold(word[0]))):
                run.append(word)
        if run:
            yield run

    def _is_a_name_alone(self, word: re.Match[str], key: str) -> bool:
        return len(key) > 1 and not (self._opens_a_sentence(word) and self.grammar.is_common(key))

    def _opens_a_sentence(self, word: re.Match[str]) -> bool:
        return self.text[: word.start()].rstrip(" *-")[-1:] in ".!?\n"

    def _stems(self, keys: list[str]) -> list[str]:
        return [stem(key, self.grammar.code) for key in keys]


def skim(text: str, usual_language: str) -> Reply:
    text = _PASSED_OVER.sub("…", text)
    keys = words(text)
    return Reply(text, fittest(keys, usual_language)[0], keys)
