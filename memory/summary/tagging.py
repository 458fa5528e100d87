"""Splits a message into sentences and gives each word its class, from the lexicon and the words beside it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile, takewhile

from akira.memory.language import fold
from akira.memory.summary.grammar import ASKING, DETERMINERS, FINITE, NOUNS, REQUESTING, Grammar, Tag, grammars

LONGEST_WORD = 40

# Links, mentions and the redactor's placeholders are matched only to be passed over.
_TOKEN = re.compile(
    r"(?P<skip>https?://\S+|@\w+|\[redacted:\w+\])"
    r"|(?P<word>[^\W_](?:[^\W_]|[\u0300-\u036f]|['’](?=[^\W_])|(?<=\d)[.,](?=\d))*(?:\+\+|#)?)"
    r"|(?P<stop>[?!\n…]+|(?<!\b[A-Z])\.+(?!\w)[?!]*)|(?P<comma>[,;:()]|\s[-–—]\s)"
)
_STRETCHED = re.compile(r"([a-z])\1{2,}")
_DOUBLED_END = re.compile(r"([a-z])\1$")
_BEFORE_A_NOUN = (DETERMINERS - {Tag.DEMONSTRATIVE}) | {Tag.OF, Tag.ABOUT}
_CLITICS = frozenset({Tag.SPEAKER, Tag.PRONOUN, Tag.DEFINITE, Tag.AND})
_MAY_BE_IN_A_NAME = REQUESTING | {Tag.SOCIAL, Tag.ADVERB, Tag.NUMBER}


@dataclass(slots=True)
class Word:
    key: str
    """Folded and spelt out; an expression's words are joined by "_"."""
    start: int
    end: int
    tag: Tag = Tag.NOUN
    capital: bool = False


@dataclass(slots=True)
class Sentence:
    words: list[Word]
    marked: bool = False
    """It ends in a question mark."""


def tagged(text: str, usual: str) -> tuple[Grammar, list[Sentence], bool]:
    """The grammar that fits `text` (that of `usual` in a tie), its sentences, and whether the fit was clear."""
    sentences = list(_sentences(text))
    keys = [word.key for sentence in sentences for word in sentence.words]
    votes = {code: sum(map(grammar.knows, keys)) for code, grammar in grammars().items()}
    best, *others = sorted(votes, key=lambda code: (votes[code], code == usual), reverse=True)
    grammar = grammars()[best]
    for sentence in sentences:
        words = _spelt_out(_compounds(sentence.words, grammar, text), grammar)
        sentence.words = list(_expressions(list(words), grammar))
        _tag(sentence.words, grammar, text)
    return grammar, sentences, all(votes[best] > votes[other] + 1 for other in others)


def _sentences(text: str) -> Iterator[Sentence]:
    capitals_count = not text.isupper() and not (text.istitle() and text.count(" ") > 2)
    words: list[Word] = []
    for found in _TOKEN.finditer(text):
        token = found[0]
        if found.lastgroup == "word" and len(token) <= LONGEST_WORD:
            key = fold(token).replace("’", "'")
            words.append(Word(key, *found.span(), capital=capitals_count and not token.islower() and key[:1].isalpha()))
        elif found.lastgroup == "comma" and words:
            words.append(Word(",", *found.span(), Tag.COMMA))
        elif found.lastgroup == "stop" and words:
            yield Sentence(words, "?" in token)
            words = []
    if words:
        yield Sentence(words)


def _compounds(words: list[Word], grammar: Grammar, text: str) -> list[Word]:
    """Joins "guarda-chuva" and "16/8", but not a verb and its pronoun: "fala-me"."""
    joined = words[:1]
    for word in words[1:]:
        last = joined[-1]
        if text[last.end : word.start] in ("-", "/") and grammar.closed.get(word.key) not in _CLITICS:
            joined[-1] = Word(f"{last.key}-{word.key}", last.start, word.end, capital=last.capital)
        else:
            joined.append(word)
    return joined


def _spelt_out(words: list[Word], grammar: Grammar) -> Iterator[Word]:
    for word in words:
        if not grammar.knows(word.key):
            short = _STRETCHED.sub(r"\1", word.key)
            short = short if word.capital else _DOUBLED_END.sub(r"\1", short)
            if short != word.key and grammar.knows(short):
                word.key = short
            elif word.key.endswith("'s"):
                word.key, word.end = word.key[:-2], word.end - 2
        # A lone capital is a name's: "vitamina C".
        if word.key in grammar.spelling and not (word.capital and len(word.key) == 1 and word is not words[0]):
            yield from (Word(key, word.start, word.end) for key in grammar.spelling[word.key])
        else:
            yield word


def _expressions(words: list[Word], grammar: Grammar) -> Iterator[Word]:
    """Joins the longest run of words that the lexicon lists as one."""
    at = 0
    while at < len(words):
        word, last, key, ahead = words[at], at, words[at].key, at
        while key in grammar.openings and (ahead := ahead + 1) < len(words):
            key = f"{key}_{words[ahead].key}"
            if key in grammar.closed:
                word, last = Word(key, words[at].start, words[ahead].end), ahead
        yield word
        at = last + 1


def _tag(words: list[Word], grammar: Grammar, text: str) -> None:
    before = Word("", 0, 0, Tag.COMMA)
    verb_due = has_verb = False
    for word, after in zip(words, [*words[1:], before], strict=True):
        if word.tag is not Tag.COMMA:
            if _is_name(word, after, word is words[0], grammar, text):
                word.tag = Tag.NAME
            elif word.key in grammar.closed:
                word.tag = _closed_class(word, before, after, grammar, text)
            else:
                word.tag = _open_class(word, before, after, grammar, verb_due=verb_due, has_verb=has_verb)
        if word.tag in ASKING or word.tag in (Tag.COMMA, Tag.BUT, Tag.CONDITION):
            verb_due = has_verb = False
        elif word.tag in FINITE or word.tag in REQUESTING:
            verb_due, has_verb = word.tag is Tag.AUXILIARY, True
        if word.tag is not Tag.ADVERB or grammar.drops_subjects:
            before = word
    _find_predicates(words)
    if verb_due and not grammar.drops_subjects:
        _find_the_verb(words)


def _find_predicates(words: list[Word]) -> None:
    """A bare word that a thing "is" describes it, listed or not."""
    for at in range(2, len(words)):
        if words[at].tag is Tag.NOUN and words[at - 1].tag is Tag.COPULA:
            after = words[at + 1].tag if at + 1 < len(words) else None
            described = any(word.tag in (Tag.NOUN, Tag.NAME, Tag.KIND) for word in words[max(at - 3, 0) : at])
            if after is Tag.ABOUT or (described and after not in NOUNS and after is not Tag.OF):
                words[at].tag = Tag.ADJECTIVE


def _find_the_verb(words: list[Word]) -> None:
    """After "did" there is a verb, listed or not: the last word of the first run of nouns."""
    start = max(at for at, word in enumerate(words) if word.tag is Tag.AUXILIARY)
    run = list(takewhile(lambda word: word.tag in NOUNS, dropwhile(lambda word: word.tag not in NOUNS, words[start:])))
    if len(run) > 1 and run[-1].tag is not Tag.NAME:
        run[-1].tag = Tag.VERB


def _is_name(word: Word, after: Word, opens: bool, grammar: Grammar, text: str) -> bool:
    if not word.capital:
        return False
    closed = grammar.closed.get(word.key)
    if opens:
        return not grammar.knows(word.key) and after.capital and after.key not in grammar.closed
    if closed is None:
        return True
    is_acronym = len(word.key) > 1 and text[word.start : word.end].isupper() and closed is Tag.SPEAKER
    starts_a_name = after.capital and after.key not in grammar.closed
    return is_acronym or (starts_a_name and (closed in _MAY_BE_IN_A_NAME or closed is Tag.COPULA))


def _closed_class(word: Word, before: Word, after: Word, grammar: Grammar, text: str) -> Tag:
    tag = grammar.closed[word.key]
    if tag is Tag.AND and grammar.drops_subjects and len(word.key) == 1:
        # Where "and" and "is" differ only by an accent, which people leave out.
        accented = not text[word.start : word.end].isascii()
        if accented or before.tag in ASKING or (before.tag is not Tag.COMMA and after.key in grammar.adjectives):
            return Tag.COPULA
    if tag in REQUESTING and before.tag in (Tag.DEFINITE, Tag.INDEFINITE, Tag.MY) and "_" not in word.key:
        return grammar.nouns.get(word.key, tag)
    if tag is Tag.SOCIAL and before.tag in (Tag.DEFINITE, Tag.MY, Tag.OF) and "_" not in word.key:
        return Tag.KIND
    if tag is Tag.DEMONSTRATIVE and before.tag in NOUNS and after.tag is not Tag.COMMA:
        return Tag.ADVERB  # a relative pronoun: "breeds that are calm"
    if word.key in grammar.cues.exclaiming and (before.tag is Tag.ADJECTIVE or before.key in grammar.cues.adjusting):
        return Tag.PREPOSITION  # "melhor que o outro"
    if word.key in grammar.cues.purpose and before.key in grammar.cues.remedies:
        return Tag.OF  # "cura para a asma" is "cura da asma"
    return tag


def _open_class(word: Word, before: Word, after: Word, grammar: Grammar, *, verb_due: bool, has_verb: bool) -> Tag:
    key = word.key
    if key[:1].isdigit():
        return Tag.NUMBER
    noun, verb = grammar.nouns.get(key), grammar.verbs.get(key)
    if verb and _acts_as_verb(word, before, after, grammar, verb_due=verb_due, has_verb=has_verb):
        return verb
    if key in grammar.adjectives and not (noun and before.tag in DETERMINERS):
        return Tag.ADJECTIVE
    if noun:
        return noun
    if any(other.laughter.fullmatch(key) or other.closed.get(key) is Tag.SOCIAL for other in grammars().values()):
        return Tag.SOCIAL
    if before.tag in _BEFORE_A_NOUN:
        return Tag.NOUN
    if before.tag in (Tag.COPULA, Tag.ADVERB) and after.tag not in NOUNS and key.endswith(grammar.participles):
        return Tag.ADJECTIVE
    if before.tag is Tag.SPEAKER or (before.tag is Tag.AUXILIARY and grammar.drops_subjects):
        return grammar.guess(key) if has_verb and not verb_due else Tag.VERB
    return grammar.guess(key)


def _acts_as_verb(word: Word, before: Word, after: Word, grammar: Grammar, *, verb_due: bool, has_verb: bool) -> bool:
    """Many words are both: "a cura", "como se cura"; "a plan", "how do I plan"."""
    form, noun = grammar.verbs[word.key], grammar.nouns.get(word.key)
    if grammar.drops_subjects:
        if form is Tag.NONFINITE:
            return not (noun and before.tag in _BEFORE_A_NOUN)
        if word.key in grammar.never_nouns and before.tag not in DETERMINERS:
            return True
        if before.tag in _BEFORE_A_NOUN or before.tag is Tag.PREPOSITION:
            return False
        if has_verb and before.tag in NOUNS and after.tag is Tag.COMMA:
            return False  # "o que é a dívida pública"
        return not noun or not (before.tag is Tag.ADJECTIVE or grammar.closed.get(after.key) is Tag.OF)
    if word.key in grammar.never_nouns:
        return True
    if form is Tag.NONFINITE and before.tag is Tag.OF:
        return after.key in grammar.nouns or after.tag is Tag.NOUN  # "of drinking coffee", "of drinking"
    if before.tag in _BEFORE_A_NOUN or grammar.closed.get(after.key) is Tag.OF:
        return False
    if form is Tag.NONFINITE and before.tag is Tag.NOUN and (verb_due or after.tag is Tag.COMMA):
        return False  # "binge drinking"
    if verb_due:
        return not noun or not (
            before.tag in (Tag.AUXILIARY, Tag.ADJECTIVE) or grammar.verbs.get(after.key) is Tag.VERB
        )
    if before.tag is Tag.ADJECTIVE or (form is Tag.NONFINITE and before.tag in NOUNS and not has_verb):
        return False
    if before.tag in ASKING:
        return not noun or grammar.closed.get(after.key) not in FINITE
    return not (noun and has_verb) or before.tag in (Tag.SPEAKER, Tag.PRONOUN) or before.key in grammar.cues.infinitive
