"""Turns phrases into things that can be pointed back to, and finds the one that a word points to."""

from collections.abc import Iterable

from akira.memory.summary.grammar import NOUNS, SPECIFIC, Tag
from akira.memory.summary.phrases import Phrase
from akira.memory.summary.reading import Reading, read
from akira.memory.summary.tagging import Word
from akira.state.summary import Focus, Gender, Referent


def referent(reading: Reading, phrase: Phrase) -> Referent:
    grammar, words = reading.grammar, phrase.words
    link = next((at for at, word in enumerate(words) if word.tag is Tag.OF), len(words))
    nouns = [word for word in words[:link] if word.tag in NOUNS] or words
    head = nouns[0 if grammar.head_first else -1]
    article = phrase.determiner
    name = phrase.is_name or (len(words) == 1 and head.capital and head.tag in SPECIFIC)
    has_article = article is not None and article.tag is Tag.DEFINITE
    return Referent(
        text=reading.spell(words),
        stems=reading.stems(words),
        name=name,
        plural=phrase.joined or (head.key.endswith("s") and (has_article or not name)),
        gender=_gender(reading, article),
    )


def named(text: str, language: str) -> Referent:
    """The referent of a topic that is known only by its text."""
    reading = read(text, language)
    stems = reading.stems(reading.words)
    return Referent(text=text, stems=stems, name=text[:1].isupper(), plural=text.endswith("s") and text.islower())


def first_new_name(reply: Reading, known: Iterable[Referent]) -> Referent | None:
    """The name that a reply brings in."""
    old = {stem for each in known for stem in each.stems}
    for phrase in reply.phrases:
        capitals = [at for at, word in enumerate(phrase.words) if word.capital and word.tag in SPECIFIC]
        if not capitals:
            continue
        words = phrase.words[capitals[0] : capitals[-1] + 1]
        if not old.issuperset(reply.stems(words)):
            return Referent(text=reply.spell(words), stems=reply.stems(words), name=True)
    return None


def pointed_to(focus: Focus, reading: Reading) -> list[Referent]:
    """What a follow-up is about: the topic, unless its pronoun or its verb fits something else better."""
    topic, pronoun = focus.topic, reading.pronoun
    if topic is None:
        return [focus.answer] if focus.answer else []
    features = {name for name, keys in reading.grammar.agreement.items() if pronoun and pronoun.key in keys}
    gender = _gender(reading, pronoun)
    if "person" in features or reading.says(reading.grammar.personal):
        return [_person(focus, topic, gender)]
    if "plural" in features or reading.says(reading.grammar.comparing):
        return _several(focus, topic, reading, features)
    if focus.answer and focus.answer.person and gender:
        return [focus.answer] if topic.gender not in (None, gender) else [focus.answer, topic]
    if focus.answer and not focus.answer.person:
        return [focus.answer, topic]
    if gender and topic.gender not in (None, gender):
        return [*[each for each in focus.mentioned if each.gender == gender][:1], topic]
    if "thing" in features and pronoun and pronoun.tag is Tag.PRONOUN and topic.name and not topic.person:
        topic.person = None if reading.grammar.drops_subjects else False
    return [topic]


def _person(focus: Focus, topic: Referent, gender: Gender | None) -> Referent:
    answer = [focus.answer] if focus.answer else []
    sought = [each for each in answer if each.person]
    # Someone who has been "he" before stays "he", whoever else the answer named.
    ranked = [*([topic] if topic.person else []), *sought, topic, *answer, *focus.mentioned, *focus.topics[1:2]]
    fitting = (each for each in ranked if gender is None or each.gender in (None, gender))
    found = next((each for each in fitting if each.person or (each.name and each.person is None)), topic)
    if found.name:
        found.person, found.gender = True, gender or found.gender
    return found


def _several(focus: Focus, topic: Referent, reading: Reading, features: set[str]) -> list[Referent]:
    names_the_other = any(phrase.is_specific for phrase in reading.phrases)
    if topic.plural or (names_the_other and "plural" not in features):
        return [topic]
    if "both" in features or reading.says(reading.grammar.comparing):
        return [topic, *(focus.mentioned[:1] or focus.topics[1:2])]
    return [next((each for each in focus.topics[1:2] if each.plural and not topic.name), topic)]


def _gender(reading: Reading, word: Word | None) -> Gender | None:
    agreement = reading.grammar.agreement
    if word and word.key in agreement["masculine"]:
        return "masculine"
    return "feminine" if word and word.key in agreement["feminine"] else None
