"""Whether something was said in earnest: not asked, supposed, reported or joked."""

from collections.abc import Iterator, Sequence

from akira.language.terms import terms
from akira.language.tokens import COMMA, QUESTION
from akira.memory.facts.clauses import is_negated
from akira.memory.facts.grammar import Grammar
from akira.memory.facts.tokens import Kind, Token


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
