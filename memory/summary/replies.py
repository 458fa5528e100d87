"""What is wanted of the bot's reply: its words and the names that it brings in. Parsing it would be slow."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from akira.language import fold, stem, words
from akira.language.grammar import Grammar, fittest
from akira.language.tokens import LINK
from akira.state.summary import Referent

LONGEST_NAME = 6
"""In words."""

_MAYBE_CAPITAL = re.compile(r"\b[^\W_a-z\d][^\W_]{0,39}")
_PASSED_OVER = re.compile(LINK)


@dataclass(frozen=True)
class Reply:
    text: str
    grammar: Grammar
    keys: list[str]

    @property
    def nouns(self) -> list[str]:
        """The stems of the words that no list has, each once."""
        known = self.grammar.vocabulary
        return self._stems([key for key in dict.fromkeys(self.keys) if key not in known and key.isalpha()])

    @cached_property
    def stems(self) -> set[str]:
        return set(self._stems(self.keys))

    def names(self) -> Iterator[Referent]:
        for run in self._capitals():
            keys = [fold(word[0]) for word in run]
            stems = self._stems([key for key in keys if key not in self.grammar.closed])
            if stems and (len(run) > 1 or self._is_a_name_alone(run[0], keys[0])):
                yield Referent(text=self.text[run[0].start() : run[-1].end()], stems=stems, name=True)

    def _capitals(self) -> Iterator[list[re.Match[str]]]:
        """Runs of capitalised words, continued across "de"."""
        run: list[re.Match[str]] = []
        for word in _MAYBE_CAPITAL.finditer(self.text):
            if not word[0][0].isupper():
                continue
            between = self.text[run[-1].end() : word.start()] if run else ""
            joins = between in (" ", "-", "'", "’") or between.strip(" ") in self.grammar.cues.name_links
            if run and not (joins and len(run) < LONGEST_NAME):
                yield run
                run = []
            if run or not (self._opens_a_sentence(word) and self.grammar.knows(fold(word[0]))):
                run.append(word)
        if run:
            yield run

    def _is_a_name_alone(self, word: re.Match[str], key: str) -> bool:
        return len(key) > 1 and not (self._opens_a_sentence(word) and self.grammar.is_common(key))

    def _opens_a_sentence(self, word: re.Match[str]) -> bool:
        return self.text[: word.start()].rstrip(" *-")[-1:] in ".!?\n"

    def _stems(self, keys: list[str]) -> list[str]:
        return [stem(key, self.grammar.code) for key in keys]


def skim(text: str, usual_language: str) -> Reply:
    text = _PASSED_OVER.sub("…", text)
    keys = words(text)
    return Reply(text, fittest(keys, usual_language)[0], keys)
