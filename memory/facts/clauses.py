"""What one clause claims, by the first rule that fits it, and whether it was said in earnest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

from akira.language import words
from akira.language.terms import terms
from akira.language.tokens import COMMA, QUESTION, STOP
from akira.memory.facts.grammar import Grammar, Rule
from akira.memory.facts.patterns import Found, Pattern, spell
from akira.memory.facts.tokens import Kind, Token, written

LONGEST_CLAUSE = 36
LONGEST_SENSE = 6
LONGEST_KEY = 100


@dataclass(frozen=True, slots=True, kw_only=True)
class Claim:
    """One thing that a text says about its author."""

    slot: str
    """The question that it answers, such as "home" or "taste:sushi". A new answer supersedes the old."""
    sense: str
    """The answer, normalised so that two wordings of it are equal."""
    denies: bool = False
    """It withdraws that answer, or any answer if `sense` is empty, and gives no other."""
    adds: bool = False
    """It stands beside the slot's other answers, as in "I'm also a musician"."""
    text: str
    value: str
    """The words of `text` that distinguish it, such as "Luanda"."""
    tags: tuple[str, ...] = ()


class Clause(NamedTuple):
    rule: Rule
    claims: list[Claim]
    """The rule's own claim, then the withdrawals that it implies."""
    length: int
    """How many of the clause's own tokens it took."""
    lead: Sequence[Token]
    """The tokens before the value, which the next clause may leave unsaid."""
    is_item: bool
    """It is a further value of a list."""


def read(
    grammar: Grammar, unsaid: Sequence[Token], rest: Sequence[Token], withdrawn: set[str], *, after_a_break: bool
) -> Clause | None:
    """Read the clause that `rest` begins with, as if `unsaid` stood before it."""
    rules = grammar.rules_from((unsaid or rest)[0].word)
    if not rules:
        return None
    tokens = [*unsaid, *rest]
    spelt = spell(tokens)
    for pattern, rule in rules:
        found = pattern.match(spelt)
        if not found or found.end <= len(unsaid) or (rule.after and rule.after not in withdrawn):
            continue
        value = found.groups.get("value", range(found.end, found.end))
        end = _end(rule, tokens, found, value)
        if (
            end is None
            or end <= len(unsaid)
            or not _fits(grammar, rule, tokens, len(unsaid), value, range(found.end, end))
        ):
            continue
        if after_a_break and unsaid and not rule.lists and _takes_anything(pattern, tokens, len(unsaid), value):
            continue
        value = _trimmed(grammar, tokens, range(value.start, min(value.stop, end)))
        if not rule.lists:
            end = _past_appositions(grammar, tokens, end)
        claims = _claims(grammar, rule, tokens[: end + 1], {**found.groups, "value": value})
        if claims:
            lead = min(group.start for group in (value, *found.groups.values()))
            return Clause(rule, claims, end - len(unsaid), tokens[:lead], _is_item(rule, len(unsaid), value))
    return None


def digest(text: str) -> str:
    """The same for two texts that have the same words."""
    return blake2b(" ".join(words(text) or [text]).encode(), digest_size=8).hexdigest()


def _end(rule: Rule, tokens: Sequence[Token], found: Found, value: range) -> int | None:
    """Where the clause ends; None if it is too long to be a plain statement."""
    until = (rule.until or "").split()
    is_open = value.stop == found.end
    for index in range(min(value.start + 1, found.end) if is_open else found.end, len(tokens)):
        token = tokens[index]
        if index >= found.end and token.kind == Kind.BOUNDARY:
            return index
        if index > value.start and (token.word in until or is_negated([token])):
            return index
    return None


def _fits(grammar: Grammar, rule: Rule, tokens: Sequence[Token], unsaid: int, value: range, tail: range) -> bool:
    """`tail` is the part of the clause after its pattern."""
    end = tail.stop
    if not rule.event and grammar.mood["passing"].find(tokens[:end]) is not None:
        return False
    told = [token for index, token in enumerate(tokens[:end]) if index in value or index in tail]
    if grammar.mood["spoilers"].find(told) is not None:
        return False
    if not rule.lists or value.stop < end:
        return True
    is_cut_short = tokens[end - 1].kind == Kind.FUNCTION and tokens[end].word in grammar.binders
    if is_cut_short or grammar.mood["deictics"].find(told) is not None:
        return False
    if _is_item(rule, unsaid, value):
        # Anything at all would do as the value, so it must look like an item of a list and not like a new clause.
        agrees = is_negated(tokens[:unsaid]) or not is_negated(tokens[unsaid : unsaid + 1])
        return agrees and grammar.item.length(tokens, unsaid) == end - unsaid
    return True


def _is_item(rule: Rule, unsaid: int, value: range) -> bool:
    return rule.lists and unsaid > 0 and value.start <= unsaid + 1


def _takes_anything(pattern: Pattern, tokens: Sequence[Token], unsaid: int, value: range) -> bool:
    """Whether only the borrowed words made the pattern match, as "moro em" would in "moro em Viana, saio cedo".

    They did if the clause brought no word of its own but the value, and nonsense would do as well in its place.
    """
    own = tokens[unsaid : value.start]
    if any(token.kind == Kind.WORD for token in own) or tokens[value.start].kind == Kind.NUMBER:
        return False
    # After a preposition a capital is a sign of a place. Alone, it may just be the name of whoever is spoken to.
    nonsense = [
        token._replace(word="_", kind=Kind.WORD if own else token.kind) for token in tokens[value.start : value.stop]
    ]
    return pattern.match(spell([*tokens[: value.start], *nonsense, *tokens[value.stop :]])) is not None


def _trimmed(grammar: Grammar, tokens: Sequence[Token], value: range) -> range:
    """The value without what follows it about time or company: "Luanda" of "Luanda desde 2019"."""
    stop = next((index for index in value[1:] if grammar.tails.length(tokens, index)), value.stop)
    start = next((index for index in range(value.start, stop) if tokens[index].kind != Kind.FUNCTION), value.start)
    return range(start, stop)


def _past_appositions(grammar: Grammar, tokens: Sequence[Token], end: int) -> int:
    """Names that follow belong to the fact: "I have two cats, Tom and Nina"."""
    while (length := grammar.apposition.length(tokens, end)) and not is_negated(tokens[end : end + length]):
        end += length
    return end


def _claims(grammar: Grammar, rule: Rule, tokens: Sequence[Token], groups: dict[str, range]) -> list[Claim]:
    """`tokens` is the clause and the token after it, which bears the marks of its last words."""
    *said, closing = tokens
    value, key = ([said[index] for index in groups.get(name, ())] for name in ("value", "key"))
    trailing = closing.marks if closing.word in (COMMA, STOP, QUESTION) else frozenset()
    marks = trailing.union(*(token.marks for token in said))
    negated = bool(marks & {"not", "no_longer"})
    if (rule.only_negated and not negated) or (rule.denies and negated):
        return []
    ceased = "no_longer" in marks or "any_more" in marks | closing.marks
    denies = rule.denies or (negated and (rule.negated is None or (ceased and not rule.only_negated)))
    names = {"value": _sense(value), "key": _key(key), "head": _head(grammar, value)}
    text = written([token for index, token in enumerate(said) if index not in groups.get("omit", ())])
    is_part_time = grammar.mood["part_time"].find(said) is not None
    claim = Claim(
        slot=rule.slot.format(**names),
        sense=((rule.negated if negated and not denies else rule.sense) or "{value}").format(**names),
        denies=denies,
        adds=rule.adds or (rule.several and "also" in marks) or (is_part_time and "now" not in marks),
        text=f"{text} {closing.before.strip()}" if "not" in trailing else text,
        value=written([value[0]._replace(before=""), *value[1:]]) if value else "",
    )
    # A rule about a kind of thing ends its details when the thing goes. Any other ends them when it holds.
    ended = rule.ends if denies == ("{key}" in rule.slot) else ()
    return [claim, *(Claim(slot=slot.format(**names), sense="", denies=True, text=text, value="") for slot in ended)]


def is_negated(tokens: Sequence[Token]) -> bool:
    return any(token.marks & {"not", "no_longer"} for token in tokens)


def _sense(tokens: Sequence[Token]) -> str:
    """What two wordings of one value have in common."""
    spelt = " ".join(token.word for token in tokens)
    return " ".join(sorted(set(terms(spelt)[:LONGEST_SENSE]))) or spelt[:LONGEST_KEY]


def _key(tokens: Sequence[Token]) -> str:
    # Not stemmed: a stem would make a son and a daughter one.
    return " ".join(token.word.removesuffix("s") for token in tokens if token.kind != Kind.FUNCTION)[:LONGEST_KEY]


def _head(grammar: Grammar, value: Sequence[Token]) -> str:
    stop = next((index for index, token in enumerate(value) if index and token.kind == Kind.FUNCTION), len(value))
    return _sense(value[:1] if grammar.head_first else value[stop - 1 : stop])


def is_asserted(grammar: Grammar, sentence: Sequence[Token], unread: Sequence[Token], end: int) -> bool:
    """Whether the clause that stops at `end` is a statement. `unread` holds the clauses that may govern it."""
    if grammar.mood["frames"].find(unread) is not None or grammar.mood["conditions"].length(sentence, end):
        return False
    return sentence[-1].word != QUESTION or _precedes_question(grammar, sentence[end:])


def is_plain(grammar: Grammar, sentence: Sequence[Token]) -> bool:
    """Whether nothing in a sentence makes it supposed, reported, figurative or true of a moment only."""
    doubts = ("frames", "conditions", "passing", "former", "deictics")
    return not any(token.quoted for token in sentence[:1]) and all(
        grammar.mood[doubt].find(sentence) is None for doubt in doubts
    )


def states(grammar: Grammar, message: Sequence[Sequence[Token]], wanted: set[str], *, negated: bool) -> bool:
    """Whether the sentence that has most of the `wanted` terms states them, affirmed or negated as given."""
    places = [[at for at, token in enumerate(each) if wanted.intersection(terms(token.raw))] for each in message]
    held, sentence = max(zip(places, message, strict=True), key=lambda pair: len(pair[0]), default=([], []))
    if not held or any(sentence[held[0]].at in span for span in unmeant(grammar, message)):
        return False
    start = next((at for at in range(held[0], 0, -1) if sentence[at - 1].word in grammar.joins), 0)
    end = next(at for at in range(held[-1] + 1, len(sentence)) if sentence[at].kind == Kind.BOUNDARY)
    return is_negated(sentence[start:end]) == negated and is_asserted(grammar, sentence, sentence[: held[0]], end)


def unmeant(grammar: Grammar, message: Sequence[Sequence[Token]]) -> Iterator[range]:
    """The stretches of text that the message itself calls a joke, in this grammar's language."""
    previous = 0
    for sentence in message:
        if (index := grammar.mood["jokes"].find(sentence)) is not None:
            yield range(sentence[0].at if index > 1 else previous, sentence[index].at)
        previous = sentence[0].at


def _precedes_question(grammar: Grammar, rest: Sequence[Token]) -> bool:
    """In "I'm diabetic, can I eat mango?" only the second clause asks. In "I'm diabetic, right?" both do."""
    if grammar.mood["checks"].length(rest):
        return False
    return any(token.word == COMMA for token in rest[:-2]) or grammar.mood["asking"].find(rest) is not None
