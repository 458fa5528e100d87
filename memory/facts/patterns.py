"""The notation in which language files write patterns of tokens.

    word        itself; `word*` and `*word` leave an end open, and `@` is the language's gender ending
    (a | b)     either; a comma does for the bar
    [a]         a or nothing
    a+          a, up to REPEATS times
    !a          a does not come next
    {list}      one of the language's lists, or of BUILT_IN
    <name a>    a, captured

Nothing repeats without a bound, so no pattern can be slow on a long text.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

from akira.language import fold
from akira.memory.facts.tokens import Token

REPEATS = 4

# A token is matched as its word, a bar, the letter of its kind and a space.
BUILT_IN = {
    "word": r"[^ |]+\|[wnc] ",
    "Name": r"[^ |]+\|n ",
    "Brand": r"[^ |]+\|[nc] ",
    "digits": r"[^ |]+\|d ",
    "any": r"[^ |]+\|[^b] ",
    "rest": r"(?:[^ |]+\|[^b] ){1,24}+",
    "email": r"[^ |@]+@[^ |]+\|. ",
    "pause": r"[,:]\|b ",
    "colon": r":\|b ",
    "boundary": r"(?=[^ |]+\|b )",
    "phrase_end": r"(?=[^ |]+\|[bfd] )",
}
_BEGINS = {"pause": frozenset(",:"), "colon": frozenset(":")}
_WORD_END = r"\|. "
_SYMBOL = re.compile(r"\{\w+\}|<\w+|[][()|,>!+]|[^][\s()|,<>!+{}]+")
_CLOSING = {"(": ")", "[": "]", "<": ">"}


class Node(NamedTuple):
    regex: str
    first: frozenset[str] | None
    """The words that it can begin with; None for any."""
    optional: bool = False


class Found(NamedTuple):
    """A match, counted in tokens."""

    end: int
    groups: dict[str, range]


def spell(tokens: Sequence[Token]) -> str:
    """The form in which patterns see tokens."""
    return "".join([token.word + "|" + token.kind + " " for token in tokens])


class Pattern:
    def __init__(self, node: Node) -> None:
        self._node = node
        self.first = None if node.optional else node.first

    def match(self, spelt: str) -> Found | None:
        """The match at the start of what `spell` gave."""
        match = self._regex.match(spelt)
        if match is None:
            return None
        spans = {name.partition("_")[0]: match.span(name) for name, text in match.groupdict().items() if text}
        groups = {name: range(spelt.count(" ", 0, a), spelt.count(" ", 0, b)) for name, (a, b) in spans.items()}
        return Found(spelt.count(" ", 0, match.end()), groups)

    def length(self, tokens: Sequence[Token], index: int = 0, window: int = 12) -> int:
        """How many tokens it matches from `index`; 0 if it does not."""
        if index >= len(tokens) or (self.first is not None and tokens[index].word not in self.first):
            return 0
        found = self.match(spell(tokens[index : index + window]))
        return found.end if found else 0

    def find(self, tokens: Sequence[Token]) -> int | None:
        """Where it first matches."""
        first = self.first
        likely = (index for index, token in enumerate(tokens) if first is None or token.word in first)
        return next((index for index in likely if self.length(tokens, index)), None)

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        # Compiled on first use: the long lists are slow to compile, and most patterns are never tried.
        return re.compile(self._node.regex)


class Notation:
    """Reads the patterns of one language."""

    def __init__(self, lists: Mapping[str, str], genders: Sequence[str]) -> None:
        self._lists = lists
        self._genders = genders
        self._captures = count()
        self._nodes = {name: Node(regex, _BEGINS.get(name)) for name, regex in BUILT_IN.items()}

    def pattern(self, source: str) -> Pattern:
        return Pattern(self._parse(source))

    def _parse(self, source: str) -> Node:
        return self._choice(iter(_SYMBOL.findall(source)), None)

    def _choice(self, symbols: Iterator[str], closing: str | None) -> Node:
        options: list[list[Node]] = [[]]
        while (symbol := next(symbols, None)) != closing:
            if symbol is None or symbol in _CLOSING.values():
                raise ValueError(f"a pattern has {symbol!r} where {closing!r} is due")
            if symbol in "|,":
                options.append([])
            elif symbol == "+":
                last = options[-1].pop()
                options[-1].append(last._replace(regex=f"(?:{last.regex}){{1,{REPEATS}}}"))
            else:
                options[-1].append(self._item(symbol, symbols))
        # The longest first, so that a phrase wins over its own first word.
        nodes = [_sequence(option) for option in sorted(filter(None, options), key=len, reverse=True)]
        return Node(_either([node.regex for node in nodes]), _firsts(nodes), any(node.optional for node in nodes))

    def _item(self, symbol: str, symbols: Iterator[str]) -> Node:
        if symbol == "!":
            return Node(f"(?!{self._item(next(symbols), symbols).regex})", frozenset(), optional=True)
        if symbol[0] == "{":
            return self._list(symbol[1:-1])
        if symbol[0] not in _CLOSING:
            return self._word(fold(symbol))
        inner = self._choice(symbols, _CLOSING[symbol[0]])
        if symbol == "[":
            return Node(f"{inner.regex}?", inner.first, optional=True)
        if symbol == "(":
            return inner
        # Numbered, because alternatives may capture under one name.
        return inner._replace(regex=f"(?P{symbol}_{next(self._captures)}>{inner.regex})")

    def _list(self, name: str) -> Node:
        if name not in self._nodes:
            self._nodes[name] = self._parse(self._lists[name])
        return self._nodes[name]

    def _word(self, word: str) -> Node:
        endings = f"(?:{'|'.join(self._genders)})"
        regex = re.escape(word).replace(r"\*", "[^ |]*").replace("@", endings)
        forms = frozenset(word.replace("@", ending) for ending in self._genders or [""])
        return Node(regex + _WORD_END, None if "*" in word else forms)


def _either(regexes: Sequence[str]) -> str:
    """Lists are mostly single words, and are much quicker to compile with their common ending written once."""
    single = [regex for regex in regexes if regex.endswith(_WORD_END) and regex.count(_WORD_END) == 1]
    others = [regex for regex in regexes if not regex.endswith(_WORD_END) or regex.count(_WORD_END) > 1]
    if single:
        others.append(f"(?:{'|'.join(regex.removesuffix(_WORD_END) for regex in single)}){_WORD_END}")
    return f"(?:{'|'.join(others) or '(?!)'})"


def _sequence(nodes: Sequence[Node]) -> Node:
    required = next((index for index, node in enumerate(nodes) if not node.optional), None)
    leading = nodes if required is None else nodes[: required + 1]
    return Node("".join(node.regex for node in nodes), _firsts(leading), required is None)


def _firsts(nodes: Sequence[Node]) -> frozenset[str] | None:
    if any(node.first is None for node in nodes):
        return None
    return frozenset().union(*(node.first or () for node in nodes))
