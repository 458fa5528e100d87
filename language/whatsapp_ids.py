"""The many spellings of a WhatsApp id, brought to one."""

import re
from functools import cache

from akira.language import lexicon, words
from akira.state.errors import InputError

GROUP = "@g.us"

_PHONE_SERVERS = ("", "s.whatsapp.net", "c.us", "hosted")
_LID_SERVERS = ("lid", "hosted.lid")
_INVISIBLE = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_DEVICE = re.compile(r"(_\d{1,3})?(:\d{1,5})?$")
_NUMBER = re.compile(r"\+?[\d\s().\-\u2010-\u2015]+")


def whatsapp_id(given: str | int | None) -> str | None:
    """One id for one person, to use as `Conversation.user`. None where `given` names nobody, such as "unknown".

    A phone number becomes its digits, whichever device or server it came with. A LID keeps its `@lid`, since the same
    digits may be someone else's number. Any other id stays as it is.
    """
    if isinstance(given, bool) or not isinstance(given, str | int | None):
        raise InputError(f"a WhatsApp id must be text or a number, not {type(given).__name__}")
    whole = _INVISIBLE.sub("", str(given or "")).strip()
    local, _, server = whole.lower().removeprefix("whatsapp:").partition("@")
    if is_nobody(local):
        return None
    number = _DEVICE.sub("", local, count=1)
    if not _NUMBER.fullmatch(number) or server not in (*_PHONE_SERVERS, *_LID_SERVERS):
        return whole
    digits = "".join(str(int(char)) for char in number if char.isdecimal())
    if not digits.strip("0"):
        return None
    return f"{digits}@lid" if server in _LID_SERVERS else digits.removeprefix("00")


def is_nobody(text: str) -> bool:
    """Whether this is blank, or a word that bridges use for a sender whom they could not identify."""
    return not text.strip(" \t\r\n+-?._") or " ".join(words(text)) in _placeholders()


@cache
def _placeholders() -> frozenset[str]:
    return frozenset(word for data in lexicon("bridge").values() for word in data["nobody"])
