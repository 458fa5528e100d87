"""Turns phrases into things that can be pointed back to, and finds the one that a word points to."""

from akira.language.grammar import SPECIFIC, Tag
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
