"""Reply context: who said the quoted text, what kind of text it is, and how much it matters."""

import re
from functools import cache

from akira.language import lexicon
from akira.language.reading import read
from akira.state.graph import ReplyContext
from akira.state.journal import STAFF, Entry
from akira.state.results import ContextHint

PLAIN, REPLY, REPLY_TO_BOT, SHORT_QUESTION_TO_BOT = 1, 2, 3, 4
SHORT_QUESTION_WORDS = 5
THE_BOT = "bot"

_HINTS: tuple[ContextHint, ...] = ("weather", "search", "emotion")


def analyse(entry: Entry, quoted: Entry | None) -> ReplyContext:
    """Where the quoted message is in the journal, that outranks what the caller says of it."""
    if entry.quote is None and quoted is None:
        return ReplyContext(priority=PLAIN, text="", author="", from_bot=False, from_self=False, hint="")
    given = entry.quote or {}
    text = (quoted and quoted.text[slice(*given.get("span", (None,)))]) or given.get("text", "")
    by_staff = quoted is not None and quoted.kind == STAFF
    from_bot = quoted.role == "assistant" and not by_staff if quoted else bool(given.get("from_bot"))
    from_self = quoted.person == entry.person if quoted else given.get("author_id") == entry.author
    if from_bot:
        priority = SHORT_QUESTION_TO_BOT if is_short_question(entry.text) else REPLY_TO_BOT
        names = [given.get("author_name"), THE_BOT]
    else:
        priority = REPLY
        names = [
            STAFF * by_staff,
            quoted and quoted.name,
            given.get("author_name"),
            quoted and quoted.author,
            given.get("author_id"),
        ]
    return ReplyContext(
        priority=priority,
        text=text,
        author=next(filter(None, names), ""),
        from_bot=from_bot,
        from_self=from_self and not (from_bot or by_staff),
        hint=_hint(text),
    )


def is_short_question(text: str) -> bool:
    return sum(any(map(str.isalnum, word)) for word in text.split()) <= SHORT_QUESTION_WORDS and read(text).is_question


def _hint(text: str) -> ContextHint:
    joined = " ".join(read(text).words)
    hits = {hint: len(_pattern(hint).findall(joined)) for hint in _HINTS}
    if any(hits.values()):
        return max(hits, key=hits.__getitem__)
    return "short_question" if is_short_question(text) else "general"


@cache
def _pattern(hint: str) -> re.Pattern[str]:
    cues = [cue for data in lexicon("replies").values() for cue in data["hints"][hint].split()]
    return re.compile(r"\b(?:{})\b".format("|".join(cue.replace("_", " ").replace("*", r"\w*") for cue in cues)))
