"""Tells what a person wrote from what WhatsApp wrote in their name: placeholders for media, calls and deletions."""

import re
from typing import NamedTuple

from akira.importers.whatsapp.wording import DIRECTION_MARKS, by_kind, phrases, unmarked
from akira.language import fold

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
