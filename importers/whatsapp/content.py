"""Tells a line's sender from its text, and what a person wrote from what WhatsApp wrote in their place."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from akira.importers import records
from akira.language import fold, lexicon
from akira.language.caches import of_text
from akira.state.errors import InputError

DIRECTION_MARKS = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufeff"
_UNMARKED = dict.fromkeys(map(ord, DIRECTION_MARKS))


def unmarked(text: str) -> str:
    return text if text.isascii() else text.translate(_UNMARKED)


@cache
def _tables() -> list[dict[str, Any]]:
    others = tomllib.loads((files(__package__) / "locales.toml").read_text("utf-8"))
    return [*lexicon("exports").values(), others]


def phrases(name: str) -> list[str]:
    """One list, from every language."""
    return [phrase for table in _tables() for phrase in table.get(name, ())]


def by_kind(name: str) -> dict[str, str]:
    """The kind of message that each word of one table stands for, from every language."""
    return {word: kind for table in _tables() for kind, words in table.get(name, {}).items() for word in words}


GENERATED = "\u200e"
"""iOS puts this mark before every phrase of its own, in any language."""
MAX_PLACEHOLDER = 60
MAX_NOTICE = 400

_FILE = r"(?P<file>[^<>\n]{1,255}\.(?P<extension>\w{2,5}))"
_IOS_FILE = re.compile(rf"<\s?(?P<word>[^<>:\n]{{2,24}}):\s?{_FILE}\s?>")
_ANDROID_FILE = re.compile(rf"{_FILE} \((?P<word>[^()\n]{{2,40}})\)")
_CAMERA_NAME = re.compile(r"[A-Z]{3}-\d{8}-WA\d|\d{8}-[A-Z]{3,7}-\d{4}-")
_LOCATION = re.compile(r"[^:\n]{2,30}:\s(https://maps\.google\.com/\?q=[-\d.,]{3,60})")
_WRAPPING = f" \t\n{DIRECTION_MARKS}"


class Content(NamedTuple):
    text: str
    kind: str = "text"
    file: str | None = None
    edited: bool = False


def _key(phrase: str) -> str:
    return fold(unmarked(phrase)).strip(" .。")


class Contents:
    """Reads the bodies of one file's messages."""

    def __init__(self, *, marks_tell: bool) -> None:
        self._marks_tell = marks_tell
        self._omitted = {_key(phrase): kind for phrase, kind in by_kind("omitted").items()}
        self._extensions = by_kind("extensions")
        self._attached = set(map(_key, phrases("attached")))
        self._edited = set(map(_key, phrases("edited")))
        self._polls = set(map(_key, phrases("polls")))
        self._nothing = set(map(_key, phrases("nothing_said")))
        self._openings = tuple(map(_key, phrases("notice_openings")))
        self._notice_words = tuple(map(_key, phrases("notice_words") + phrases("group_changes")))

    def read(self, body: str, *, line_marked: bool) -> Content | None:
        """None if nobody said anything. iOS also marks the start of a line that has an attachment."""
        body, edited = self._without_edit_note(body.rstrip(_WRAPPING))
        text = unmarked(body).strip()
        generated = self._marks_tell and body.startswith(GENERATED) and not text.startswith("@")
        first, _, others = text.partition("\n")
        key = _key(first[:MAX_NOTICE])
        if not text or (not others and (key in self._nothing or key.startswith(self._openings))):
            return None
        content = self._attachment(text, first, others) or self._omission(body, key, others)
        if not content and (place := _LOCATION.fullmatch(text)):
            content = Content(place[1], "location")
        if not content and others and first.endswith(":") and (generated or key.rstrip(" :") in self._polls):
            content = Content(others.strip(), "poll") if first.isupper() else None
        if not content and generated:
            if not line_marked or self.is_notice(text):
                return None
            content = Content("", "media") if len(text) <= MAX_PLACEHOLDER else None
        return (content or Content(text))._replace(edited=True) if edited else content or Content(text)

    def is_notice(self, text: str) -> bool:
        """Whether a line that is known to be nobody's message has the words of a notice."""
        key = _key(text[:MAX_NOTICE])
        return key.startswith(self._openings) or any(word in key for word in self._notice_words)

    def _without_edit_note(self, body: str) -> tuple[str, bool]:
        if body.endswith(">"):
            before, bracket, note = body[:-1].rpartition("<")
            in_any_language = self._marks_tell and before.endswith(f" {GENERATED}") and ":" not in note
            if bracket and (_key(note) in self._edited or (in_any_language and _key(note) not in self._omitted)):
                return before.rstrip(_WRAPPING), True
        return body, False

    def _attachment(self, text: str, first: str, others: str) -> Content | None:
        """`IMG-20240315-WA0001.jpg (file attached)` above a caption, or `<attached: photo.jpg>` after one."""
        if first.endswith(")") and (found := _ANDROID_FILE.fullmatch(first)):
            caption = others
        elif (start := text.rfind("<")) >= 0 and (found := _IOS_FILE.match(text, start)):
            caption = text[:start] + text[found.end() :]
        else:
            return None
        file = found["file"].strip()
        if _key(found["word"]) not in self._attached and not _CAMERA_NAME.match(file):
            return None
        return Content(caption.strip(), self._extensions.get(found["extension"].lower(), "document"), file)

    def _omission(self, body: str, key: str, others: str) -> Content | None:
        """`<Media omitted>` above a caption, or `image omitted` after one."""
        if kind := self._omitted.get(key.strip("<> ")):
            return Content(others.strip(), kind)
        caption, mark, tail = body.rpartition(GENERATED)
        if mark and (kind := self._omitted.get(_key(tail).strip("<> "))):
            return Content(unmarked(caption).strip(), kind)
        return None


MAX_NAME = 120
MAX_NAME_PART = 40
MAX_NAMESAKES = 8
"""How many contacts may share what stands before a colon, as "Obra: Rui" and "Obra: Zeca" do."""

_COLON = re.compile(rf":[{DIRECTION_MARKS}]{{0,2}}?(?:[ \xa0]|$)")
_QUOTES = re.compile('["“”„«»「」]')


def split_sender(rest: str) -> tuple[str, str] | None:
    """What stands before the first colon and what follows it; None for a notice, which has no sender."""
    colon = _COLON.search(rest)
    if not colon or colon.start() > MAX_NAME or not (name := _name(rest[: colon.start()])):
        return None
    return name, rest[colon.end() :]


@of_text(4096)
def _name(written: str) -> str | None:
    """None where the colon belongs to a notice, as in `Ana created group "Trip: Lobito"`."""
    name = " ".join(unicodedata.normalize("NFC", unmarked(written)).split())
    return None if len(_QUOTES.findall(name)) % 2 or _group_change().search(fold(name)) else name


@cache
def _group_change() -> re.Pattern[str]:
    return re.compile("|".join(re.escape(f" {fold(phrase)}") for phrase in phrases("group_changes")))


@dataclass(slots=True)
class _Habit:
    lines: int = 0
    second_parts: set[str] | None = field(default_factory=set)
    """None once a line has shown that the name ends at its first colon."""


class SenderSurvey:
    """Is shown every message of a file, and then knows the names that hold a colon.

    `Dra: Inês: bom dia` is from "Dra: Inês" if "Dra" never writes without such a second part, and the part recurs.
    """

    def __init__(self) -> None:
        self._habits: defaultdict[str, _Habit] = defaultdict(_Habit)

    def see(self, name: str, text: str) -> None:
        habit = self._habits[name]
        habit.lines += 1
        if len(self._habits) > records.MAX_SENDERS:
            raise InputError(f"the file has more than the limit of {records.MAX_SENDERS:,} senders")
        if habit.second_parts is None:
            return
        part, rest = split_sender(text) or ("", "")
        if rest and len(part) <= MAX_NAME_PART and not part[0].islower() and text[0] not in DIRECTION_MARKS:
            habit.second_parts.add(part)
            if len(habit.second_parts) <= MAX_NAMESAKES:
                return
        habit.second_parts = None

    def long_names(self, given: Collection[str]) -> set[str]:
        """The names in two parts. What the caller has `given` as a name is one, whole or not."""
        found = {
            f"{name}: {part}"
            for name, habit in self._habits.items()
            if habit.second_parts and habit.lines >= 2 * len(habit.second_parts) and name not in given
            for part in habit.second_parts
        }
        return found | {name for name in given if ": " in name}
