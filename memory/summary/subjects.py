"""Decides whether a clause puts up a subject of its own, or leans on the conversation for one."""

from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile

from akira.language.grammar import ASKING, DETERMINERS, FINITE, NOUNS, REQUESTING, SPECIFIC, VERBS, Grammar, Tag
from akira.memory.summary.phrases import Part, Phrase
from akira.memory.summary.words import Word

SHORTEST_LONE_TOPIC = 5
"""An unknown word of fewer letters, sent alone, is taken for an interjection."""


@dataclass(slots=True)
class Clause:
    lead: list[Word]
    """The greetings, conjunctions and adverbs that it opens with."""
    words: list[Word]
    phrases: list[Phrase]
    grammar: Grammar
    asks: bool
    is_last: bool
    is_social: bool
    """Its sentence greets, thanks or exclaims."""
    tags: set[Tag] = field(init=False)
    keys: set[str] = field(init=False)
    specific: list[Phrase] = field(init=False)

    def __post_init__(self) -> None:
        self.tags, self.keys = {word.tag for word in self.words}, {word.key for word in self.words}
        self.specific = [phrase for phrase in self.phrases if phrase.is_specific]

    @property
    def continues(self) -> bool:
        """It opens with "and" or "what about"."""
        return self.opener is Tag.ELLIPSIS or any(word.tag is Tag.AND for word in self.lead)

    @property
    def opener(self) -> Tag:
        return self.words[0].tag

    @property
    def nucleus(self) -> Phrase | None:
        return next((phrase for phrase in self.specific if phrase.part is Part.CORE), None)

    @property
    def is_fragment(self) -> bool:
        return not self.has(*VERBS, Tag.BACK) and self.opener not in ASKING

    @property
    def defines(self) -> bool:
        """It asks what something is."""
        if self.has(Tag.DEFINE):
            return True
        bare = len(self.phrases) == 1 and not self.has(
            Tag.DEFINITE, Tag.VERB, Tag.ADJECTIVE, Tag.OTHER, Tag.PREPOSITION
        )
        return (
            bare
            and not self.grammar.drops_subjects
            and [word.tag for word in self.words[:2]] == [Tag.WHICH, Tag.COPULA]
        )

    @property
    def lacks_subject(self) -> bool:
        return self.grammar.drops_subjects and self.opener in FINITE

    @property
    def is_personal(self) -> bool:
        """It asks about the listener's own life, and for no side of the topic."""
        cues = self.grammar.cues
        about_life = self.asks and self.says(cues.listener) and self.says(cues.small_talk)
        return (
            about_life
            and not self.has(*REQUESTING)
            and not any(each.aspect and not each.words for each in self.phrases)
        )

    def has(self, *tags: Tag) -> bool:
        return not self.tags.isdisjoint(tags)

    def says(self, keys: frozenset[str]) -> bool:
        return not self.keys.isdisjoint(keys)


def pointing_out(clause: Clause) -> Word | None:
    """The first pronoun or demonstrative that stands for something outside the clause."""
    grammar = clause.grammar
    for at, word in enumerate(clause.words):
        after = clause.words[at + 1 :]
        if word.tag is Tag.DEMONSTRATIVE and not (after and after[0].tag in (Tag.NAME, Tag.VAGUE, Tag.SPEAKER)):
            return word
        if word.tag is Tag.DEFINITE and _lacks_its_noun(after, grammar):
            return word
        if word.tag is not Tag.PRONOUN:
            continue
        names_more = any(phrase.words[0].start > word.start for phrase in clause.specific)
        if names_more and (word.key in grammar.agreement["place"] or after[0].tag is Tag.OF):
            continue  # "is there life on Mars", "diz lá o que é", "aquilo dos gatos"
        stands_for_a_clause = any(
            first.key in grammar.cues.infinitive and second.tag in VERBS for first, second in pairwise(after[1:4])
        )  # "is it safe to visit Egypt"
        if not (names_more and clause.nucleus and stands_for_a_clause and word.key in grammar.agreement["thing"]):
            return word
    return None


def _lacks_its_noun(rest: list[Word], grammar: Grammar) -> bool:
    """After an article: "o melhor para emagrecer", "the largest on Earth"."""
    described = list(takewhile(lambda word: word.tag in (Tag.ADJECTIVE, Tag.ADVERB, Tag.AND), rest))
    following = rest[len(described) : len(described) + 1]
    ranked = any(word.key in grammar.cues.ranking for word in described)
    return ranked and not any(word.tag in NOUNS or word.tag is Tag.NUMBER for word in following)


def subject_of(clause: Clause) -> Phrase | None:
    if clause.opener is Tag.CONDITION:
        return None
    if clause.defines and clause.phrases:
        first = clause.phrases[0]
        if first.words or (
            first.aspect and not clause.has(*DETERMINERS, Tag.OF) and not first.aspect[0].key.endswith("s")
        ):
            return first if first.words else replace(first, words=first.aspect, aspect=[])
    if clause.is_personal and (nouns := [word for word in clause.words if word.tag in NOUNS]):
        return clause.nucleus or Phrase([replace(nouns[-1], tag=Tag.NOUN)], [], Part.CORE, None)
    if clause.is_fragment:
        return _of_fragment(clause)
    if clause.has(*REQUESTING, Tag.BACK):
        return _of_statement(clause)
    # With no subject before it, a verb in the third person is a question whose mark was left out, or more of a story.
    if not clause.asks and not (clause.lacks_subject and not clause.words[0].key.endswith(clause.grammar.first_person)):
        return None if _adds_a_detail(clause) else _of_statement(clause)
    if clause.has(Tag.OTHER):
        return None
    nucleus = clause.nucleus
    if nucleus is None:
        return _without_core(clause)
    return None if _is_about_a_side(clause, nucleus) or _is_incomplete(clause, nucleus) else nucleus


def _adds_a_detail(clause: Clause) -> bool:
    """Whether, like "já tomei paracetamol", it only makes sense beside something said before."""
    cues = clause.grammar.cues
    marked = any(word.key in cues.continuing for word in [*clause.lead, *clause.words[:3]])
    return marked and not clause.has(Tag.MY)


def _is_about_a_side(clause: Clause, nucleus: Phrase) -> bool:
    """Whether, like "a garantia cobre a resistência?", a question's own noun is only the object."""
    first = clause.phrases[0]
    led_by_a_side = first is not nucleus and first.article is Tag.DEFINITE and first.part is Part.CORE
    return led_by_a_side and len(clause.specific) == 1 and clause.opener not in ASKING and not nucleus.is_name


def _is_incomplete(clause: Clause, nucleus: Phrase) -> bool:
    """Whether a question needs the topic although it has a noun of its own."""
    grammar, alone = clause.grammar, len(clause.specific) == 1
    if nucleus.aspect:
        return False
    if clause.lacks_subject:
        # "precisa de receita?" leans on the topic. It takes two things, or a name to act on, to stand alone.
        return (alone or nucleus is not clause.specific[0]) and not (clause.has(Tag.NONFINITE) and nucleus.is_name)
    if clause.says(grammar.agreement["place"]) and not clause.has(Tag.NAME):
        return True  # "are there any festivals?"
    if not alone:
        return False
    if any(word.tag is Tag.NAME for word in nucleus.words):
        return False
    if clause.opener not in ASKING and any(word.tag is Tag.SPEAKER for word in clause.words[:2]):
        slight = len(nucleus.words) == 1 or nucleus.article is None
        return slight and not clause.has(Tag.MY, Tag.ABOUT)  # "do I need a permit?"
    if nucleus.is_a_side:
        return True  # "qual é a dose diária?"
    if clause.opener in (Tag.WHO, Tag.WHICH) and not clause.has(Tag.VERB, Tag.NONFINITE, Tag.OF):
        picks = clause.says(grammar.cues.ranking) and clause.opener is Tag.WHICH
        identifies = grammar.drops_subjects or clause.opener is Tag.WHO or nucleus.words[-1].key.endswith("s")
        # "quem foi o artilheiro?" leaves out of what.
        return len(nucleus.words) == 1 and nucleus.article is Tag.DEFINITE and identifies and not picks
    return False


def _without_core(clause: Clause) -> Phrase | None:
    specific = clause.specific
    cues = clause.grammar.cues
    kind = next((each for each in clause.phrases if each.is_kind and each.part is Part.CORE), None)
    # "como abrir uma conta" is about any one, where "como abrir a conta" is about the topic's.
    any_one = kind and kind.article in (None, Tag.INDEFINITE) and clause.words[0].key in cues.manner
    if kind and (any_one or clause.says(cues.world)):
        return _placed(clause) or kind
    if not specific or any(phrase.aspect and not phrase.words for phrase in clause.phrases):
        return None
    if len(specific) > 1:
        return specific[0]
    # "o que fazer em Lisboa?" has no verb whose subject could be missing.
    impersonal = clause.opener in ASKING and clause.has(Tag.NONFINITE) and not clause.has(*FINITE)
    return _placed(clause) or (specific[0] if impersonal and specific[0].part is not Part.ASKED else None)


def _placed(clause: Clause) -> Phrase | None:
    """A kind of thing made specific by what follows it: "hotel em Luanda", "remédio para tosse"."""
    for kind, rest in pairwise(clause.phrases):
        if kind.is_kind and rest.is_specific:
            return (
                rest
                if kind.part is Part.ASKED
                else replace(kind, words=[*kind.words, *rest.words], complement=len(kind.words))
            )
    return None


def _of_statement(clause: Clause) -> Phrase | None:
    if found := clause.nucleus or _placed(clause):
        return found
    announced = clause.has(Tag.ABOUT, Tag.BACK) or clause.opener is Tag.REQUEST
    kind = next((phrase for phrase in clause.phrases if phrase.is_kind and phrase.part is Part.CORE), None)
    if kind and not clause.has(Tag.OTHER):
        named_as_a_subject = announced and (kind.article is None or len(kind.words) > 1)
        if kind.article is Tag.MY or named_as_a_subject or clause.opener is Tag.SUGGEST:
            return kind
    *before, last = clause.words
    if last.key in clause.grammar.verbs and any(word.key in clause.grammar.cues.learning for word in before):
        return Phrase([replace(last, tag=Tag.NOUN)], [], Part.CORE, None)
    return next((phrase for phrase in clause.specific if phrase.is_name or announced), None)


def _of_fragment(clause: Clause) -> Phrase | None:
    if not clause.specific or clause.has(Tag.OTHER):
        return None
    first = clause.specific[0]
    if first.part is Part.OBLIQUE:
        return first if clause.continues and clause.has(Tag.OF) and not clause.has(Tag.PREPOSITION) else _placed(clause)
    everyday = (
        len(first.words) == 1 and not first.aspect and first.is_common(clause.grammar) and first.article is Tag.DEFINITE
    )
    if (clause.continues and everyday) or (first.is_a_side and (clause.continues or not clause.is_last)):
        return None
    if (
        len(first.words) == 1
        and not first.aspect
        and not clause.continues
        and clause.says(clause.grammar.cues.languages)
    ):
        return None  # "português, por favor"
    if first.aspect or first.determiner or clause.has(Tag.ELLIPSIS, Tag.ABOUT):
        return first
    if clause.is_social and not clause.asks and len(first.words) == 1:
        return None  # whoever is being thanked or greeted
    if first.is_name:
        return first
    lone = len(first.words) == 1 and first.words[0].tag in SPECIFIC
    # A bare word with a question mark may be a verb or an adjective that no list has: "enferruja?", "e viciante?".
    doubtful = (clause.is_last and (clause.asks or clause.continues)) or len(first.words[0].key) < SHORTEST_LONE_TOPIC
    return None if lone and doubtful else first
