"""Credentials that show what they are by their form: API keys, tokens and wallets' recovery phrases."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise

from akira.language.grammar import Tag, grammars
from akira.language.redaction.text import MASK, Label, Span, Text, vocabulary

SHORTEST = 14
"""Every form below has an unbroken run of this many characters."""
RANDOM_CHANGES = 0.4
"""Random letters and digits change class at about 6 places in 10; words joined in CamelCase at about 3."""

_SPACE_OR_NOT = bytes(ord(" ") if code <= ord(" ") else ord("x") for code in range(256))
_ISSUED = re.compile(
    r"""(?<![\w-])(?:
        (?:sk|rk|pk)[-_](?=[\w-]{0,60}[0-9A-Z])[\w-]{14,}
      | (?:gh[pousr]|github_pat|hf|gsk|lsv2|npm|r8|whsec|shpat|dop_v1|sbp)_\w{16,}
      | (?:glpat|xox[a-z]|xapp|xai|pplx|tvly|pypi|GOCSPX|APP_USR)-(?=[\w-]{0,60}[0-9A-Z])[\w-]{14,}
      | (?:AKIA|ASIA)[0-9A-Z]{16}\b
      | AIza[\w-]{20,} | EAA[0-9A-Za-z]{40,} | ya29\.[\w-]{20,} | SG\.[\w-]{16,}\.[\w-]{16,}
      | eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*
      | (?:bot)?\d{8,10}:[\w-]{34,}
    )""",
    re.VERBOSE | re.ASCII,
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{0,50}-----|\Z)", re.DOTALL
)
_AUTHORIZATION = re.compile(r"(?i:authorization)\W{1,4}(?i:basic|bearer|token) +([\w.~+/=-]{8,})")
_IN_ADDRESS = re.compile(r"://[^\s:/@]{0,64}:([^\s/\x00]{1,128})@")
_BARE = re.compile(r"""(?<![^\s"'`(:])[0-9A-Za-z]{32,64}(?![^\s"'`),.;!?])""")


def may_hold_key(typed: str) -> bool:
    return b"x" * SHORTEST in typed.encode("ascii", "replace").translate(_SPACE_OR_NOT) or "-----" in typed


def find_keys(text: Text) -> Iterator[Span]:
    for pattern, group, kind in (
        (_ISSUED, 0, "api_key"),
        (_PRIVATE_KEY, 0, "api_key"),
        (_AUTHORIZATION, 1, "api_key"),
        (_IN_ADDRESS, 1, "password"),
    ):
        yield from (Span(*found.span(group), kind) for found in pattern.finditer(text.typed))
    yield from (Span(*found.span(), "api_key") for found in _BARE.finditer(text.typed) if looks_random(found[0]))


def looks_random(token: str) -> bool:
    """Both cases, changing often. A hash or an id in hexadecimal has one case."""
    classes = [(character.islower(), character.isupper()) for character in token]
    changes = sum(left != right for left, right in pairwise(classes))
    return token not in (token.lower(), token.upper()) and changes > RANDOM_CHANGES * len(token)


# The list's words are everyday ones. Where no label announces a phrase, two signs tell it from a list of things: its
# checksum, and words that are no nouns.


FEWEST_WORDS = 12
FEWEST_ANNOUNCED = 8
"""Near a label such as "seed phrase", most of a phrase is a secret too, and words set out as a list may be any."""
USUAL_LENGTHS = (12, 15, 18, 21, 24)
SHORTEST_ROW = 3
"""More words than this beside a phrase may be its last row."""
LISTS = {"english": "en", "portuguese": "pt"}
REACH = 80

_WORD = re.compile(r"[a-z]+")
_GAP = re.compile(r"[\s\d.,;:)(#*|/\"'\[\]ºª°_-]{1,12}")
_ITEMISED = re.compile(r"[a-z]+(?:[^a-z\d,\n]*[,\n][^a-z\d]*[a-z]+)+")
_LIST = re.compile(
    rf"""(?:(?<!\d)\d\d?[\s.:)o-]{{0,4}}[a-z]{{2,12}}\b[\s,;\#]{{0,4}}){{{FEWEST_ANNOUNCED},24}}
      | \b[a-z]{{2,12}}(?:(?:,\ ?|\ ?\n)[a-z]{{2,12}}\b){{{FEWEST_WORDS - 1},23}}""",
    re.VERBOSE,
)


@cache
def _lists() -> list[frozenset[str]]:
    from mnemonic import Mnemonic

    return [frozenset(Mnemonic(name).wordlist) for name in LISTS]


@cache
def _listed() -> frozenset[str]:
    return frozenset().union(*_lists())


def may_hold_seed(words: Sequence[str]) -> bool:
    """A quick test, which nearly all ordinary text fails."""
    return len(words) >= FEWEST_WORDS and b"\1" * FEWEST_WORDS in bytes(map(_listed().__contains__, words))


def find_seeds(text: Text, labels: Sequence[Label]) -> Iterator[Span]:
    announcing = [label for label in labels if label.kind in ("passphrase", "seed") and not _is_an_item(text, label)]
    if announcing or may_hold_seed(text.words):
        fewest = FEWEST_ANNOUNCED if announcing else FEWEST_WORDS
        inside_labels = {at for label in announcing for at in range(label.start, label.end)}
        words = [word for word in _WORD.finditer(text.plain) if word.start() not in inside_labels]
        for name, listed in zip(LISTS, _lists(), strict=True):
            for run in _runs(text.plain, words, listed):
                # The English list has "you", "know", "that" and their like, which can add up to a sentence.
                ordinary = sum(word[0] in vocabulary().function_words for word in run)
                if len(run) >= fewest and ordinary <= len(run) / 3 and len({word[0] for word in run}) > 1:
                    span = _trimmed(text.plain, run)
                    if announcing or _is_phrase(text.plain[span.start : span.end], name):
                        yield span
    for label in announcing:
        found = _LIST.search(text.plain, label.end, label.end + 8 * REACH)
        if found and found.start() < label.end + REACH and MASK not in text.plain[label.end : found.start()]:
            numbered = list(_WORD.finditer(text.plain, *found.span()))
            if not vocabulary().units.issuperset(word[0] for word in numbered):
                yield Span(numbered[0].start(), numbered[-1].end(), "password")


def _is_an_item(text: Text, label: Label) -> bool:
    """A wallet, or seed, may be one more thing to pack or to buy."""
    before, after = text.plain[: label.start].rstrip(" "), text.plain[label.end :].lstrip(" ")
    return label.kind == "seed" and (after.startswith(",") or (before.endswith(("\n", ",")) and after[:1] in "\n"))


def _is_phrase(said: str, language: str) -> bool:
    """One list in sixteen passes the checksum by chance, so what is set out as a list must show both signs."""
    from mnemonic import Mnemonic

    words, grammar = _WORD.findall(said), grammars()[LISTS[language]]
    starts = range(min(SHORTEST_ROW, len(words) - FEWEST_WORDS + 1))
    phrases = (" ".join(words[start : start + length]) for length in USUAL_LENGTHS for start in starts)
    adds_up = any(map(Mnemonic(language).check, phrases))
    is_mixed = any(w not in grammar.nouns and (grammar.knows(w) or grammar.guess(w) != Tag.NOUN) for w in words)
    return (adds_up and is_mixed) if _ITEMISED.fullmatch(said) else (adds_up or is_mixed)


def _trimmed(plain: str, run: list[re.Match[str]]) -> Span:
    """Without the neighbouring words that happen to be listed too. They are set off in another way than the rest."""
    gaps = [re.sub(r"[\d ]", "", plain[left.end() : right.start()]) for left, right in pairwise(run)]
    breaks = [at + 1 for at, gap in enumerate(gaps) if gap != gaps[len(gaps) // 2]]
    first, last = max(pairwise([0, *breaks, len(run)]), key=lambda part: part[1] - part[0])
    words = run[first:last] if last - first in USUAL_LENGTHS and len(run) - (last - first) < SHORTEST_ROW else run
    return Span(words[0].start(), words[-1].end(), "password")


def _runs(plain: str, words: Sequence[re.Match[str]], listed: frozenset[str]) -> Iterator[list[re.Match[str]]]:
    """The stretches of listed words with nothing but numbering and punctuation between them."""
    for is_listed, stretch in groupby(words, key=lambda word: word[0] in listed):
        run: list[re.Match[str]] = []
        for word in stretch if is_listed else ():
            if run and not _GAP.fullmatch(plain, run[-1].end(), word.start()):
                yield run
                run = []
            run.append(word)
        yield run
