"""What the two ways into WhatsApp share: its markup, its mentions and Brazil's ninth digit."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from akira.channels.formatting import Part, render
from akira.language.whatsapp_ids import whatsapp_id

LONGEST = 4096
MENTION = re.compile(r"(?<![\w.])@(\d{5,20})\b")

_MARKS = {"bold": "*", "italic": "_", "strikethrough": "~", "code": "`"}
_ONE_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_BRAZILIAN_MOBILE = re.compile(r"(55[1-9]\d)(9?)([6-9]\d{7})")


def whatsapp_parts(markdown: str) -> list[Part]:
    return render(markdown, LONGEST, links=False, finish=_marked_up)


def _marked_up(part: Part) -> Part:
    """WhatsApp's marks count only within one line, and only next to the words that they enclose."""
    opening: defaultdict[int, str] = defaultdict(str)
    closing: defaultdict[int, str] = defaultdict(str)
    for style, start, end, _ in part.spans:
        if style == "quote":
            for line in re.finditer(r"[^\n]+", part.text[start:end]):
                opening[start + line.start()] = "> " + opening[start + line.start()]
            continue
        mark = _MARKS.get(style, "```")
        stretches = [(start, end)] if style == "pre" else [m.span() for m in _ONE_LINE.finditer(part.text, start, end)]
        for first, last in stretches:
            opening[first] = mark + opening[first]
            closing[last] += mark
    places = sorted({0, len(part.text), *opening, *closing})
    ends = [*places[1:], len(part.text)]
    return Part("".join(closing[at] + opening[at] + part.text[at:end] for at, end in zip(places, ends, strict=True)))


def mentions_of(ids: Iterable[str], own: Collection[str]) -> dict[str, str | None]:
    """The number that stands in the text for each mentioned id, with that user's id, or None for the bot's `own`."""
    users = filter(None, map(whatsapp_id, ids))
    return {user.removesuffix("@lid"): None if user in own else user for user in users}


def other_spelling(number: str) -> str | None:
    """A Brazilian mobile number with its ninth digit added or taken away."""
    found = _BRAZILIAN_MOBILE.fullmatch(number)
    return f"{found[1]}{'' if found[2] else '9'}{found[3]}" if found else None
