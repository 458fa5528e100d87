"""Journal entries as chat messages, in an order that every provider accepts."""

from collections.abc import Sequence
from itertools import groupby

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from akira.language import fold
from akira.memory.quoting import data, defused
from akira.state.journal import Entry

OPENING = "(Earlier messages are not shown.)"


def transcript(entries: Sequence[Entry], *, in_group: bool) -> list[BaseMessage]:
    """Roles alternate and a user speaks first. Names are in the content, because Mistral's client drops `name`."""
    labels = speaker_labels(entries) if in_group else {}
    messages: list[BaseMessage] = []
    for role, run in groupby(entries, key=lambda entry: entry.role):
        if role == "user":
            messages.append(HumanMessage("\n".join(_said(entry, labels.get(entry.person)) for entry in run)))
        else:
            messages.append(AIMessage("\n".join(_said(entry, None) for entry in run)))
    return [HumanMessage(OPENING), *messages] if messages and isinstance(messages[0], AIMessage) else messages


def speaker_labels(entries: Sequence[Entry]) -> dict[int, str]:
    """By person. Anyone can take another's display name, so a second person of one name gets a number."""
    names: dict[int, str] = {}
    for entry in entries:
        if entry.role == "user":
            names[entry.person] = entry.name or names.get(entry.person) or entry.author or ""
    namesakes: dict[str, int] = {}
    labels = {}
    for person, name in sorted(names.items()):
        count = namesakes[fold(name).strip()] = namesakes.get(fold(name).strip(), 0) + 1
        labels[person] = data(name) if count == 1 else f"{data(name)} (another person, no. {count})"
    return labels


def _said(entry: Entry, speaker: str | None) -> str:
    marks = ["[forwarded]"] * entry.forwarded + [f"[{entry.kind}]"] * (entry.kind != "text" or not entry.text.strip())
    if speaker is None:
        return " ".join(filter(None, [*marks, defused(entry.text)]))
    return " ".join([f"{speaker}:", *marks, data(entry.text)])
