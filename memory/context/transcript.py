"""The latest messages as a chat, in an order that every provider accepts."""

from collections.abc import Sequence
from datetime import datetime
from itertools import groupby

from akira.language.reading import read
from akira.memory.context.lines import Writer
from akira.memory.quoting import clipped, data, defused
from akira.state.journal import Entry, Role

OPENING = "(Earlier messages are not shown.)"
CUT = " […] "
OLDER_REPLY_LENGTH = 400
OLDER_MESSAGE_LENGTH = 1500


def transcript(entries: Sequence[Entry], writer: Writer, now: datetime, *, in_group: bool) -> list[tuple[Role, str]]:
    """Roles alternate and a user speaks first. Names are in the content, because Mistral's client drops `name`.

    A user's message carries its date where the day changes. The bot's never does, or the model would copy the habit.
    """
    today, lines = writer.wording.day(now), list[tuple[Role, str]]()
    if entries and entries[0].role == "assistant":
        lines.append(("user", f"{_when([writer.wording.day(entries[0].sent_at)], today)}{OPENING}"))
    last_day = writer.wording.day(entries[0].sent_at) if lines else today
    for entry in entries:
        line, day = said(entry, writer, in_group=in_group), writer.wording.day(entry.sent_at)
        if entry.role == "user":
            marks = [day] * (day != last_day) + [writer.days_meant(entry.text, entry.sent_at)] * (day != today)
            line, last_day = f"{_when(marks)}{line}", day
        lines.append((entry.role, line))
    return [(role, "\n".join(line for _, line in run)) for role, run in groupby(lines, key=lambda each: each[0])]


def said(entry: Entry, writer: Writer, *, in_group: bool) -> str:
    marks = ["[forwarded]"] * entry.forwarded + [f"[{entry.kind}]"] * (entry.kind != "text" or not entry.text.strip())
    if entry.role == "assistant" or not in_group:
        return " ".join(filter(None, [*marks, defused(entry.text)]))
    return " ".join([f"{writer.label(entry.person)}:", *marks, data(entry.text)])


def shortened(text: str, length: int) -> str:
    """What matters most in a long text: its opening, its last sentence, and then the sentences that give figures."""
    if len(text) <= length:
        return text
    spans = read(text).sentences
    figures = [span for span in spans[1:-1] if any(map(str.isdigit, text[span[0] + 3 : span[1]]))]
    kept, left = [], length
    for start, end in dict.fromkeys([*spans[:1], *spans[-1:], *figures, *spans]):
        if end - start + len(CUT) <= left:
            kept.append((start, end))
            left -= end - start + len(CUT)
    if left > length / 2:
        return clipped(text, length)
    pieces, reached = [], 0
    for start, end in sorted(kept):
        pieces += [CUT if text[reached:start].strip() else text[reached:start][:1], text[start:end]]
        reached = end
    return "".join([*pieces, CUT * bool(text[reached:].strip())]).strip()


def _when(marks: Sequence[str], leaving_out: str = "") -> str:
    shown = [mark for mark in marks if mark and mark != leaving_out]
    return f"<when>{'; '.join(shown)}</when>\n" if shown else ""
