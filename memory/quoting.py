"""Keeps users' text from passing for the structure of a prompt."""

import json
import re

SECTIONS = (
    "rules",
    "instructions",
    "card",
    "when",
    "date",
    "style",
    "notes",
    "earlier",
    "memory",
    "reply_context",
    "staff",
    "tool_calls",
    "documents",
    "reminders",
)

# Our own tags, role tags, and the control tokens of common chat templates. Other markup, such as code, is left alone.
_TAGS = "|".join((*SECTIONS, "system", "assistant", "user", "start_of_turn", "end_of_turn"))
_OPENS_A_TAG = re.compile(rf"<(?=\||/?s>|<?\s{{0,8}}/?\s{{0,8}}(?:{_TAGS}|sys)\b)", re.IGNORECASE)
_OPENS_A_TOKEN = re.compile(r"\[(?=/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_CALLS|TOOL_RESULTS)\])")
_RARE_LINE_BREAK = re.compile("[\x85\u2028\u2029]")
_as_json = json.JSONEncoder(ensure_ascii=False).encode


def defused(text: str) -> str:
    """`text` as it is, but for a look-alike in place of the bracket that would open a tag or a control token."""
    return _OPENS_A_TOKEN.sub("［", _OPENS_A_TAG.sub("‹", text)) if "<" in text or "[" in text else text


def data(text: str) -> str:
    """`text` as a JSON string on one line, so that it ends where it seems to."""
    return _as_json(_RARE_LINE_BREAK.sub("\n", defused(text)))


def clipped(text: str, length: int) -> str:
    """At most `length` characters of `text`: its start and its end."""
    if len(text) <= length:
        return text
    gap = " […] "
    kept = max(length - len(gap), 3)
    return f"{text[: kept - kept // 3]}{gap}{text[-(kept // 3) :]}"
