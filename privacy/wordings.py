"""What a message could be asking of memory, going by its wording alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from akira.language import lexicon, words
from akira.language.caches import of_text
from akira.language.reading import read
from akira.privacy.masking import telling_terms

LONGEST_COMMAND = 240
LONGEST_ANSWER = 40
MOST_CLAUSES = 5
OFF_RECORD_REACH = 200
"""A request to keep a message off the record is looked for this far from its start and its end."""
OFF_RECORD_SURE = 0.7
"""How sure the learned signal must be, where the wording only hints at such a request."""

Kind = Literal[
    "list",
    "everything",
    "numbers",  # "esquece 2"
    "about",  # "esquece o que eu disse sobre o divórcio"
    "part",  # "tira a parte sobre o preço"
    "statement",  # "esquece que sou vegana", "esquece onde eu moro"
    "mine",  # "esquece a minha morada"
    "bare",  # "esquece Luanda"
    "message",  # "apaga essa mensagem", "delete my last message"
    "that",  # "esquece isso"
    "next",  # "não guardes o que vou dizer"
    "last",  # "não guardes isso"
    "yes",
    "no",
    "every",
    "picks",  # "2", "o primeiro"
]

_NOISE = re.compile(r"(?<!\S)@\S+|\.(?=[º°])")
_CLAUSE_END = re.compile(r"[;!?\n…]|[.,](?!\s?\d)|(?<!\d)[.,]| - ")
_REQUEST_END = re.compile(r"[;:!?\n…().,—–]| - ")
_REFERENCE = re.compile(r"(?<!\?P)<(\w+)>")
_NUMERAL = re.compile(r"(?:no?)?(\d{1,3})(?:[oa]|st|nd|rd|th)?")


@dataclass(frozen=True, slots=True)
class Reading:
    kind: Kind
    language: str
    query: str = ""
    numbers: tuple[int, ...] = ()
    """From 1; -1 is the last. Of the kind "message", how many."""
    firm: bool = True
    """False where the verb may be meant for something else ("apaga a minha reunião"), or the message goes on."""
    sure: bool = False
    """It can mean nothing but that memory is to lose something."""


class Grammar:
    """One language's commands."""

    def __init__(self, code: str, data: dict[str, Any]) -> None:
        self.code = code
        self.cues = tuple(data["cues"].split())
        self._numbers: dict[str, int] = data["numbers"]
        self._patterns: dict[str, str] = data["patterns"]
        self._courtesy = self._compile("(?:(?:<opening>|<closing>)(?: |$)){1,5}")
        self._list = self._framed("<list>")
        self._order = self._framed("(?:(?P<forget><forget>)|<delete>)(?P<memory> <from_memory>)?(?: (?P<object>.+?))??")
        self._from_memory = self._compile("(.+) <from_memory>")
        self._all, self._all_of_mine = self._compile("<all>"), self._compile("<all_of_mine>")
        self._about = self._compile("<about> (.+)")
        self._part = self._compile("<part> (.+)")
        self._message, self._pointer = self._compile("<message>"), self._compile("<pointer>")
        self._erase = self._compile(r"\b<erase>")
        self._messages, self._right = self._compile("<messages>"), self._compile("<right>")
        self._it = self._compile("<it>")
        self._question = self._compile("<question> .+")
        self._statement = self._compile("<statement>(.+)")
        self._mine = self._compile("<mine> .+")
        self._item = self._compile(r"\b<item>\b")
        self.hint = self._compile(r"\b<off_record_hint>\b")
        self.plain_request = self._framed("(?:<dont_keep> (?:<this>|<that>|<coming>)|<off_record>)(?: <but> .+)?")
        self.about_next = self._framed("<dont_keep> (?:<this>|<coming>)")
        self.about_last = self._framed("<dont_keep> <that>")
        self._answers: dict[Kind, re.Pattern[str]] = {
            "yes": self._framed("<yes>(?: <yes>){0,2}(?: (?:<forget>|<delete>)(?: <all>)?)?"),
            "no": self._framed("<no>(?: <no>){0,2}"),
            "every": self._framed("(?:(?:<forget>|<delete>) )?<every>"),
        }

    def answers(self, said: str) -> Iterator[Reading]:
        """As a reply to a question of ours."""
        yield from (Reading(kind, self.code) for kind, pattern in self._answers.items() if pattern.fullmatch(said))
        if numbers := self._numbers_in(said):
            yield Reading("picks", self.code, numbers=numbers)

    def commands(self, clauses: list[str]) -> Iterator[Reading]:
        meant = [clause for clause in clauses if not self._courtesy.fullmatch(clause)]
        # One word before a comma is the bot's name, whatever its operator calls it.
        alone = len(meant) == 1 or (len(meant) == 2 and " " not in meant[0])
        for clause in meant if len(meant) <= MOST_CLAUSES else ():
            if self._list.fullmatch(clause) or self._list.fullmatch(" ".join(meant)):
                yield Reading("list", self.code)
            elif self._right.fullmatch(clause):
                yield Reading("everything", self.code)
            elif (order := self._order.fullmatch(clause)) and (
                reading := self._ordered(order, alone, clause == meant[-1])
            ):
                yield reading

    def _ordered(self, order: re.Match[str], alone: bool, is_last: bool) -> Reading | None:
        """A message that goes on after the order wants an answer, whereas one that leads up to it only explains."""
        target, forgets = order["object"] or "", bool(order["forget"])
        trailing = self._from_memory.fullmatch(target)
        of_memory = bool(order["memory"] or trailing)
        target = trailing[1] if trailing else target
        if self._all_of_mine.fullmatch(target) or (self._all.fullmatch(target) and (alone or of_memory)):
            return Reading("everything", self.code)
        points = not target or bool(self._pointer.fullmatch(target) or (not forgets and self._it.fullmatch(target)))
        if self._message.fullmatch(target) or (of_memory and points):
            return Reading("message", self.code, sure=alone)
        if (several := self._messages.fullmatch(target)) and (count := self._numbers_in("".join(several.groups("")))):
            return Reading("message", self.code, numbers=count)
        if points:
            # "Tira isso" is far more often said of a list or a draft, and "ah, esquece" only means "never mind".
            erases = bool(self._erase.search(order[0]))
            firm = erases or (forgets and alone)
            return Reading("that", self.code, firm=firm) if is_last and (target or erases) else None
        if numbers := self._numbers_in(target):
            return Reading("numbers", self.code, numbers=numbers, firm=forgets or of_memory) if alone else None
        return self._of_words(target, alone=alone, is_last=is_last, forgets=forgets, of_memory=of_memory)

    def _of_words(self, target: str, *, alone: bool, is_last: bool, forgets: bool, of_memory: bool) -> Reading | None:
        kind, query = self._kind_of(target)
        # "Esquece o que eu disse" and "forget that I asked" only mean "never mind".
        if not telling_terms([query]) or self._all.fullmatch(target):
            return None
        if of_memory:
            return Reading("about", self.code, query, sure=alone)
        if kind == "about":
            # "Forget what I said about the pizza, I want sushi" takes something back, and wants an answer.
            return Reading(kind, self.code, query, firm=is_last or not forgets)
        if kind == "bare" and not (alone and forgets):
            return None
        return Reading(kind, self.code, query, firm=is_last and forgets, sure=alone and forgets and kind == "statement")

    def _kind_of(self, target: str) -> tuple[Kind, str]:
        if about := self._about.fullmatch(target):
            return "about", about[1]
        if part := self._part.fullmatch(target):
            return "part", part[1]
        if self._question.fullmatch(target):
            return "statement", target
        if statement := self._statement.fullmatch(target):
            return "statement", statement[1]
        return "mine" if self._mine.fullmatch(target) else "bare", target

    def _numbers_in(self, said: str) -> tuple[int, ...]:
        """Those of "o 1 e o terceiro"; none if anything else is said."""
        numbers = []
        for word in self._item.sub("", said).split():
            numeral = _NUMERAL.fullmatch(word)
            if not numeral and word not in self._numbers:
                return ()
            numbers.append(int(numeral[1]) if numeral else self._numbers[word])
        return tuple(dict.fromkeys(numbers))

    def _framed(self, pattern: str) -> re.Pattern[str]:
        return self._compile(f"(?:<opening> ){{0,4}}{pattern}(?: <closing>){{0,3}}")

    def _compile(self, pattern: str) -> re.Pattern[str]:
        return re.compile(self._expanded(pattern))

    def _expanded(self, pattern: str) -> str:
        def part(found: re.Match[str]) -> str:
            return f"(?:{self._expanded(self._patterns[found[1]])})"

        return _REFERENCE.sub(part, pattern.replace("\n", ""))


@cache
def _grammars() -> list[Grammar]:
    return [Grammar(code, data) for code, data in lexicon("commands").items()]


@of_text(16)
def _request_in(start: str, end: str) -> bool:
    """A plain wording is enough. Any other needs both a hint in its words and the learned signal."""
    for part in filter(None, (start, end)):
        for said in (" ".join(words(clause)) for clause in _REQUEST_END.split(_NOISE.sub(" ", part))):
            for grammar in (each for each in _grammars() if each.hint.search(said)):
                if grammar.plain_request.fullmatch(said) or read(part).signals["off_record"] >= OFF_RECORD_SURE:
                    return True
    return False


def _bare_request(text: str) -> Reading | None:
    said = " ".join(words(text))
    for grammar in _grammars():
        if grammar.about_next.fullmatch(said):
            return Reading("next", grammar.code)
        if grammar.about_last.fullmatch(said):
            return Reading("next" if text.rstrip().endswith(":") else "last", grammar.code)
    return None


def off_record_request(text: str) -> Kind | Literal["this"] | None:
    """Which message `text` asks not to be kept: "this" one or, if it says nothing else, the "next" or the "last"."""
    if not _request_in(text[:OFF_RECORD_REACH], text[OFF_RECORD_REACH:][-OFF_RECORD_REACH:]):
        return None
    bare = _bare_request(_NOISE.sub(" ", text)) if len(text) <= LONGEST_COMMAND else None
    return bare.kind if bare else "this"


def readings(text: str) -> list[Reading]:
    """Every way to take `text`, answers to a question first. For an ordinary message there is none."""
    if len(text) > LONGEST_COMMAND:
        return []
    text = _NOISE.sub(" ", text)
    if off_record_request(text) in ("next", "last") and (bare := _bare_request(text)):
        return [bare]
    said, found = words(text), list[Reading]()
    for grammar in _grammars() if len(text) <= LONGEST_ANSWER and "?" not in text else ():
        found += grammar.answers(" ".join(said))
    for grammar in _grammars():
        if any(word.startswith(grammar.cues) for word in said):
            clauses = [" ".join(words(clause)) for clause in _CLAUSE_END.split(text)]
            found += grammar.commands([clause for clause in clauses if clause])
    return found
