"""Finding what a message says about its sender.

Rules find the kinds of fact that can replace each other, such as where someone lives. A sentence that no rule knows is
kept whole if the learned signals say that it lasts.

A sentence is walked clause by clause. A rule applies only at the start of a clause, so whatever stands under another
verb ("she thinks I live in Leeds") is never read. `mood` then drops what was not said in earnest.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from akira.language import detect
from akira.language import grammar as word_classes
from akira.language.grammar import FINITE, Tag
from akira.language.own_words import own_part
from akira.language.reading import Reading, read
from akira.language.signals import LIKELY
from akira.language.terms import terms
from akira.language.tokens import COMMA
from akira.memory.facts import clauses
from akira.memory.facts.clauses import LONGEST_CLAUSE, Claim, Clause
from akira.memory.facts.grammar import Grammar, grammars, grammars_for
from akira.memory.facts.tags import is_about_self
from akira.memory.facts.tokens import Kind, Token, pieces_of, sentences, written

LONGEST_TEXT = 8000
MOST_CLAIMS = 30
LONGEST_NOTE = 500
NOTE = "note"


def extract(text: str) -> list[Claim]:
    """What `text` claims about its author, in order."""
    text = own_part(text[:LONGEST_TEXT]).text
    found = _by_rules(text, reminders=True)
    unknown = [span for span in lasting(text) if not any(at in span for at, _ in found)]
    found += [(span.start, note(text[span.start : span.stop])) for span in unknown]
    return _meant(text, found)[:MOST_CLAIMS]


def noted(text: str) -> Claim:
    """All of `text` as one claim. If rules know what it is about, it takes the place of what it contradicts."""
    affirmed = [claim for claim in _extract(text[:LONGEST_TEXT]) if not claim.denies]
    return replace(affirmed[0], text=text) if len(affirmed) == 1 else note(text)


def denials(text: str) -> list[Claim]:
    """What `text` says is no longer so."""
    return [claim for claim in _extract(text[:LONGEST_TEXT]) if claim.denies]


def is_earnest(phrase: str, text: str) -> bool:
    """Whether some sentence of `text` states the words of `phrase`, and is negated only if the phrase is."""
    text = own_part(text[:LONGEST_TEXT]).text
    pieces, wanted = pieces_of(text), set(terms(phrase))
    chosen = [grammar for grammar in grammars() if detect(text) in (None, grammar.code)] or grammars()
    for grammar in chosen:
        message = list(sentences(text, pieces, grammar.spelling))
        negated = any(map(clauses.is_negated, sentences(phrase, pieces_of(phrase), grammar.spelling)))
        if not clauses.states(grammar, message, wanted, negated=negated):
            return False
    return True


def note(text: str) -> Claim:
    """A claim that contradicts nothing, and is the same as another only if their words are."""
    return Claim(slot=f"{NOTE}:{clauses.digest(text)}", sense=NOTE, text=text, value=text)


def _extract(text: str) -> list[Claim]:
    return _meant(text, _by_rules(text, reminders=False))


def _by_rules(text: str, *, reminders: bool) -> list[tuple[int, Claim]]:
    """Each claim with its place in the text."""
    pieces = pieces_of(text)
    found: list[tuple[int, Claim]] = []
    for grammar in grammars_for({piece.word.removesuffix("'s") for piece in pieces}):
        withdrawn: set[str] = set()
        for sentence in sentences(text, pieces, grammar.spelling):
            found += islice(_Walk(grammar, sentence, withdrawn, reminders).claims(), max(MOST_CLAIMS - len(found), 0))
    return found


def _meant(text: str, found: list[tuple[int, Claim]]) -> list[Claim]:
    """The claims in the order of the text, less those that it goes on to call a joke."""
    if not found:
        return []
    pieces = pieces_of(text)
    unmeant = [
        span for each in grammars() for span in clauses.unmeant(each, list(sentences(text, pieces, each.spelling)))
    ]
    found.sort(key=lambda pair: pair[0])
    return [claim for at, claim in found if not any(at in span for span in unmeant)]


class _Walk:
    """One pass through a sentence."""

    def __init__(self, grammar: Grammar, sentence: list[Token], withdrawn: set[str], reminders: bool) -> None:
        self.grammar = grammar
        self.sentence = sentence
        self.withdrawn = withdrawn
        self.reminders = reminders
        self.unread: list[Token] = []
        """The clauses that no rule took, since the last "but"."""
        self.previous: Clause | None = None
        self.previous_start: Token | None = None

    def claims(self) -> Iterator[tuple[int, Claim]]:
        """Each with its place in the text."""
        index, last = 0, len(self.sentence) - 1
        while index < last:
            start = self._past_openers(index)
            if start >= last:
                return
            if self.reminders and (cue := self.grammar.reminders.length(self.sentence, start)):
                yield from self._reminder(start, start + cue)
                return
            reading = self._read(index, start)
            end = start + reading.length if reading else self._next_clause(start)
            if reading is None:
                self.unread += self.sentence[start : end + 1]
            elif clauses.is_asserted(self.grammar, self.sentence, self.unread, end):
                yield from ((self.sentence[start].at, claim) for claim in self._in_context(reading))
            self.previous = reading
            self.previous_start = reading.lead[0] if reading and reading.lead else self.sentence[start]
            index = end

    def _past_openers(self, index: int) -> int:
        while not self.grammar.reminders.length(self.sentence, index):
            token = self.sentence[index]
            if token.word in self.grammar.contrasts or "now" in token.marks:
                self.unread = []
            length = self.grammar.openers.length(self.sentence, index) or token.word in self.grammar.joins
            if not length:
                break
            index += length
        return index

    def _read(self, opened: int, start: int) -> Clause | None:
        if self.sentence[start].quoted:
            return None
        rest, openers = self.sentence[start : start + LONGEST_CLAUSE], self.sentence[opened:start]
        # In "também eu sou músico", "também" belongs to the clause, though it stands before the subject.
        marks = rest[0].marks.union(*(token.marks - {"not", "no_longer"} for token in openers[-1:]))
        rest[0] = rest[0]._replace(marks=marks)
        after_a_break = bool(openers) or clauses.is_negated(rest[:1])
        for unsaid in self._unsaid(openers, rest):
            if unsaid and not rest[0].before[:1].isspace():
                rest[0] = rest[0]._replace(before=f" {rest[0].before}")
            reading = clauses.read(self.grammar, unsaid, rest, self.withdrawn, after_a_break=after_a_break)
            if reading and (reading.rule.event or self.grammar.mood["passing"].find(openers) is None):
                return None if self._is_aside(reading, openers, rest) else reading
        return None

    def _is_aside(self, reading: Clause, openers: Sequence[Token], rest: Sequence[Token]) -> bool:
        """In "I love dogs, dude" there is no list: one has an "and", or more than two items."""
        if not reading.is_item or (self.previous and self.previous.is_item) or self.grammar.known_item.length(rest):
            return False
        after_a_comma = (
            bool(openers) and openers[0].word == COMMA and openers[-1].word not in self.grammar.joins - {COMMA}
        )
        return after_a_comma and rest[reading.length].word not in self.grammar.joins

    def _unsaid(self, openers: Sequence[Token], rest: Sequence[Token]) -> Iterator[Sequence[Token]]:
        """What may have been left out before a clause: nothing, its subject, or the start of the clause before."""
        yield []
        if rest[0].kind == Kind.BOUNDARY and not (self.previous and self.previous.rule.until):
            return
        if self.previous_start is None:
            yield from (self._tokens(words) for words, sign in self.grammar.dropped.items() if sign.length(rest))
        elif self.grammar.subject and self.previous_start.word == self.grammar.subject.lower():
            yield self._tokens(self.grammar.subject)
        if self.previous:
            yield from map(self._tokens, self.previous.rule.then)
            is_joined = openers or clauses.is_negated(rest[:1])  # "nem" joins too
            if is_joined and not any(token.word in self.grammar.contrasts for token in openers):
                lead = self.previous.lead
                yield from (lead[:length] for length in range(1, len(lead) + 1) if _ends_a_word(lead, length))

    def _tokens(self, words: str) -> list[Token]:
        return next(sentences(words, pieces_of(words), self.grammar.spelling))[:-1]

    def _next_clause(self, start: int) -> int:
        bound = False
        for index in range(start + 1, len(self.sentence)):
            bound = bound or self.sentence[index - 1].word in self.grammar.binders
            word = self.sentence[index].word
            if word in self.grammar.joins or (word in self.grammar.run_ons and not bound):
                return index
        return len(self.sentence) - 1

    def _in_context(self, reading: Clause) -> list[Claim]:
        claim, *implied = reading.claims
        if claim.denies:
            self.withdrawn.add(claim.slot)
        elif reading.rule.several and self.previous and self.previous.claims[0].slot == claim.slot:
            claim = replace(claim, adds=not self.previous.claims[0].denies)
        return [claim, *implied]

    def _reminder(self, start: int, index: int) -> Iterator[tuple[int, Claim]]:
        """After "remember that", the rest of the sentence is kept whether or not a rule knows it."""
        last = len(self.sentence) - 1
        text = written(self.sentence[index:last])
        if self.sentence[start].quoted or not clauses.is_asserted(self.grammar, self.sentence, self.unread, last):
            return
        if len(text) <= LONGEST_NOTE and terms(text):
            claims = _extract(text)
            if sum(not claim.denies for claim in claims) < 2:
                claims = [*(claim for claim in claims if claim.denies), noted(text)]
            yield from ((self.sentence[start].at, claim) for claim in claims)


def _ends_a_word(lead: Sequence[Token], length: int) -> bool:
    """Whether `lead` can be cut there: not inside "I'm"."""
    return length == len(lead) or bool(lead[length].raw)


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
        and all(clauses.is_plain(grammar, each) for each in sentences(sentence.text, pieces, grammar.spelling))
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
