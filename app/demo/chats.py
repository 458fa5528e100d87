"""Reads the demo's scripts, dates them back from today, and imports them.

In a script, `== 12 18:30` starts a sitting 12 days ago at that time. Each other line is `speaker: text`, where a
speaker may be followed by `^2` for a reply to the second message back, or by `>>` for a forward.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from importlib.resources import files
from pathlib import Path
from typing import Any

from akira.manager import ChatManager
from akira.state.inputs import Conversation, Message

BOT = "bot"
BETWEEN_MESSAGES = timedelta(minutes=2)

_SITTING = re.compile(r"== (\d+) (\d\d:\d\d)")
_MESSAGE = re.compile(r"(\w+)(?: \^(\d+)| (>>))?: (.+)")


@dataclass(frozen=True, slots=True)
class DemoChat:
    script: str
    asker: Conversation
    cast: dict[str, tuple[str, str]]
    """Each speaker's user id and display name."""
    answered: str
    """A question that the bot has just answered, so that the reasons for a reply can be opened."""
    questions: tuple[str, ...]


CHATS = (
    DemoChat(
        script="family.txt",
        asker=Conversation(user="luena", group="Família Cassoma"),
        cast={
            "luena": ("luena", "Luena"),
            "mae": ("domingas", "Mãe Domingas"),
            "tio": ("paulo-cassoma", "Paulo"),
            "primo": ("paulo-neto", "Paulo"),
            "nair": ("nair", "Nair"),
            "edson": ("edson", "Edson"),
        },
        answered="Quem tem o gerador?",
        questions=(
            "Onde vai ser a festa da avó?",
            "Quem ficou com a chave do portão?",
            "Onde mora o Edson?",
            "Quanto custa o bolo?",
            "O que disse a Nair na semana passada?",
        ),
    ),
    DemoChat(
        script="shop.txt",
        asker=Conversation(user="maya"),
        cast={"maya": ("maya", "Maya Okafor")},
        answered="How much is the Kestrel helmet?",
        questions=(
            "What does wheel truing cost?",
            "What size are my tyres?",
            "Where do I live?",
            "What am I allergic to?",
            "How much was the child seat?",
            "What did we talk about last week?",
        ),
    ),
)


def load(chat: ChatManager, folder: Path, now: datetime) -> None:
    """Load the price list, and both chats as if they had led up to `now`. Their exports are written in `folder`."""
    (prices := folder / "prices.csv").write_bytes((files("akira.demo") / "prices.txt").read_bytes())
    chat.load_knowledge(prices)
    for each in CHATS:
        export = (folder / each.script).with_suffix(".jsonl")
        export.write_text("\n".join(map(json.dumps, _records(each, now))), encoding="utf-8")
        group = each.asker.group
        chat.import_chat(export, group=group, user=None if group else each.asker.user)
        chat.process_message(each.asker, Message(text=each.answered, name=each.cast[each.asker.user][1]))


def _records(chat: DemoChat, now: datetime) -> Iterator[dict[str, Any]]:
    sent_at, number, user = now, 0, chat.asker.user
    for line in (files("akira.demo") / chat.script).read_text(encoding="utf-8").splitlines():
        if sitting := _SITTING.fullmatch(line):
            day = now.astimezone(UTC).date() - timedelta(days=int(sitting[1]))
            sent_at = datetime.combine(day, time.fromisoformat(sitting[2]), UTC)
        elif message := _MESSAGE.fullmatch(line):
            speaker, back, forwarded, text = message.groups()
            sent_at, number = sent_at + BETWEEN_MESSAGES, number + 1
            record = {"id": f"m{number}", "text": text, "sent_at": sent_at.isoformat(), "forwarded": bool(forwarded)}
            if speaker == BOT:
                yield {**record, "role": "assistant", "user": user, "answers": f"m{number - 1}"}
            else:
                user, name = chat.cast[speaker]
                quote = {"message_id": f"m{number - int(back)}"} if back else None
                yield {**record, "user": user, "name": name, "quote": quote}
        elif line and not line.startswith("#"):
            raise ValueError(f"{chat.script}: cannot read the line {line!r}")
