"""Whether what a message names is something new, or belongs to what is already being talked about."""

from akira.language.grammar import Tag
from akira.memory.summary.phrases import Phrase, head_of
from akira.memory.summary.reading import Parse
from akira.state.summary import Focus, Referent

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
