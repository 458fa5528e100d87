"""Finds the sentences that say something lasting about their sender, of any kind, by the learned signals."""

from collections.abc import Iterator

from akira.language import grammar as word_classes
from akira.language.grammar import FINITE, Tag
from akira.language.reading import Reading, read
from akira.language.signals import LIKELY
from akira.memory.facts import mood
from akira.memory.facts.grammar import grammars
from akira.memory.facts.tags import is_about_self
from akira.memory.facts.tokens import pieces_of, sentences

LASTING = 0.8
"""The least signal for a fact. It is high because a missed sentence can still be recalled as a message."""
LONGEST_DETAIL = 200


def lasting(text: str) -> Iterator[range]:
    """Where each such sentence is in the text, less its closing marks."""
    for start, end in read(text).sentences:
        if end - start <= LONGEST_DETAIL and _lasts(sentence := read(text[start:end])):
            yield range(start, start + len(sentence.text.rstrip(".!")))


def _lasts(sentence: Reading) -> bool:
    signals = sentence.signals
    if max(signals["lasting"], signals["limit"]) < LASTING or signals["relation"] >= LIKELY or sentence.is_question:
        return False
    pieces = pieces_of(sentence.text)
    return len(sentence.terms) > 1 and any(
        _is_first_person(sentence, grammar.code)
        and all(mood.is_plain(grammar, each) for each in sentences(sentence.text, pieces, grammar.spelling))
        for grammar in grammars()
        if sentence.language in (None, grammar.code)
    )


def _is_first_person(sentence: Reading, code: str) -> bool:
    """Whether it has "I" or "my", or, in a language that leaves "I" out, opens with a verb that shows it."""
    classes = word_classes.grammars()[code]
    verbs = (
        word
        for word in sentence.words[:3]
        if word in classes.verbs or (classes.closed.get(word, Tag.VERB) in FINITE and word not in classes.nouns)
    )
    return is_about_self(set(sentence.words)) or any(word.endswith(classes.first_person) for word in verbs)
