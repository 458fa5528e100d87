"""Long chats with questions about them, and their replay through real turns.

Three formats are read: the everyday one of `benchmarks/chats`, LoCoMo and BEAM. Only Akira's public interface is used,
so the same code measures an older release.
"""

import gzip
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from akira import ChatManager, Conversation, Message, Quote
from benchmarks import recall_data

ASKER = "asker"
BOT = "assistant"
LONGEST_TEXT = 60_000
PAUSE = timedelta(hours=1)


@dataclass(frozen=True, kw_only=True)
class Line:
    """One message. The bot's has no `user`; a user's message that the bot answers is followed by that answer."""

    id: str
    user: str | None
    name: str
    text: str
    sent_at: datetime
    quote: str | None = None


@dataclass(frozen=True, kw_only=True)
class Question:
    text: str
    kind: str
    asked_at: datetime
    user: str = ASKER
    standalone: bool = True
    """False for a follow-up, which makes sense only after the question before it."""
    answers: tuple[str, ...] = ()
    """A right answer holds any one of these."""
    need: tuple[tuple[str, ...], ...] = ()
    """What a prompt must show: one wording from each group. Only the everyday format has it."""
    evidence: frozenset[str] = frozenset()
    """The ids of the lines that answer it. Only LoCoMo and BEAM have them."""
    searches: tuple[str, ...] = ()
    """What a model might search for. They were written from the question alone."""


@dataclass(frozen=True, kw_only=True)
class Chat:
    name: str
    source: str
    """ "everyday", "locomo" or "beam"."""
    group: str | None
    lines: list[Line]
    questions: list[Question]
    settings: dict[str, Any] = field(default_factory=lambda: {"language": "en"})
    """Keywords for `ChatManager`: the language, and perhaps a persona and a time zone."""
    unanswerable: list[Question] = field(default_factory=list)
    """They sound like the others, but the chat does not say."""
    plain: list[Question] = field(default_factory=list)
    """They need no memory."""

    def asking(self, question: Question) -> tuple[Conversation, Message]:
        """The arguments of the turn that asks `question`."""
        name = next((line.name for line in self.lines if line.user == question.user), None)
        return Conversation(user=question.user, group=self.group), Message(text=question.text, name=name)


@dataclass
class Clock:
    """The time that a replay has reached, for `ChatManager(clock=...)`."""

    now: datetime

    def __call__(self) -> datetime:
        return self.now


def everyday(path: Path) -> list[Chat]:
    """A JSON Lines file of `meta`, `message`, `question`, `unanswerable` and `plain` records, or a folder of them."""
    return [_everyday_chat(each) for each in _files(path, "*.jsonl")]


def locomo(folder: Path) -> list[Chat]:
    """LoCoMo (Maharana et al., 2024). Each chat is a group that the bot listens to, and a third member asks."""
    chats = []
    for chat in recall_data.locomo(folder):
        lines = [
            Line(id=line.id, user=line.speaker, name=line.speaker, text=line.text, sent_at=line.sent_at)
            for line in chat.lines
        ]
        questions = [
            Question(text=asked.text, kind="locomo", asked_at=at, answers=(asked.answer,), evidence=asked.evidence)
            for asked, at in zip(chat.questions, _next_day(lines), strict=False)
        ]
        chats.append(Chat(name=f"locomo-{chat.name}", source="locomo", group="g", lines=lines, questions=questions))
    return chats


def beam(path: Path) -> list[Chat]:
    """BEAM (Tavakoli et al., 2025), as gzipped JSON of `sessions` and `questions`: private chats with a wordy bot."""
    return [_beam_chat(each) for each in _files(path, "*.json.gz")]


def replay(manager: ChatManager, chat: Chat, clock: Clock, *, keep_pace: bool = False) -> None:
    """Give `manager` the chat as it happened, with the recorded replies in place of a model's.

    With `keep_pace`, background work is finished after every turn and in every pause, as it would be in a live bot.
    That matters when it calls a model. Replaying into a database that has the chat already adds nothing.
    """
    for line, following in zip(chat.lines, [*chat.lines[1:], None], strict=True):
        paused, clock.now = line.sent_at - clock.now >= PAUSE, line.sent_at
        if keep_pace and paused:
            manager.flush()
        if line.user is None:
            continue
        conversation = Conversation(user=line.user, group=chat.group)
        quote = Quote(message_id=line.quote) if line.quote else None
        message = Message(text=line.text, id=line.id, name=line.name, sent_at=line.sent_at, quote=quote)
        if following is None or following.user is not None:
            manager.listen(conversation, message)
        elif manager.prepare(conversation, message).reply is None:
            clock.now = following.sent_at
            manager.record_reply(conversation, following.text, id=following.id, reply_to=line.id)
            if keep_pace:
                manager.flush()
    clock.now = max(clock.now, chat.questions[0].asked_at) if chat.questions else clock.now + PAUSE
    manager.flush()


def _files(path: Path, pattern: str) -> list[Path]:
    return sorted(path.glob(pattern)) if path.is_dir() else [path]


def _next_day(lines: list[Line]) -> Iterator[datetime]:
    """The times of questions that have none of their own: a minute apart, a day after the chat."""
    moment = lines[-1].sent_at + timedelta(days=1)
    while True:
        moment += timedelta(minutes=1)
        yield moment


def _everyday_chat(path: Path) -> Chat:
    records = [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]
    meta = next(record for record in records if record["type"] == "meta")
    lines, questions = [], []
    for record in records:
        if record["type"] == "message":
            at = datetime.fromisoformat(record["sent_at"]).replace(tzinfo=ZoneInfo(meta["tz"]))
            said = {key: record[key] for key in ("id", "user", "name", "text")}
            lines.append(Line(**said, sent_at=at, quote=record.get("quote")))
            if record.get("reply"):
                lines.append(Line(id=f"{record['id']}-reply", user=None, name=BOT, text=record["reply"], sent_at=at))
        elif record["type"] == "question":
            question = Question(
                **{key: record[key] for key in ("text", "kind", "user", "standalone")},
                asked_at=datetime.fromisoformat(record["asked_at"]).replace(tzinfo=ZoneInfo(meta["tz"])),
                answers=tuple(record.get("answer") or ()),
                need=tuple(tuple(wordings) for wordings in record["need"]),
                searches=tuple(record.get("searches", ())),
            )
            questions.append(question)
    settings = {"persona": meta["persona"], "timezone": meta["tz"], "language": meta["language"]}
    later: dict[str, list[Question]] = {"unanswerable": [], "plain": []}
    for number, record in enumerate((each for each in records if each["type"] in later), 1):
        at = (questions[-1].asked_at if questions else lines[-1].sent_at) + 3 * PAUSE * number
        later[record["type"]].append(
            Question(text=record["text"], kind=record["type"], asked_at=at, user=record["user"])
        )
    about = {"name": path.stem, "source": "everyday", "group": meta["group"]}
    return Chat(**about, lines=lines, questions=questions, settings=settings, **later)


def _beam_chat(path: Path) -> Chat:
    data = json.loads(gzip.decompress(path.read_bytes()))
    lines = []
    for session in data["sessions"]:
        opened = datetime.strptime(session["day"], "%B-%d-%Y").replace(hour=9, tzinfo=UTC)
        for place, (number, role, text) in enumerate(session["turns"]):
            user, at = None if role == BOT else ASKER, opened + timedelta(minutes=place)
            lines.append(Line(id=str(number), user=user, name=role, text=text[:LONGEST_TEXT], sent_at=at))
    ids = frozenset(line.id for line in lines)
    questions = [
        Question(text=asked["question"], kind=asked["kind"], asked_at=at, evidence=evidence)
        for asked, at in zip(data["questions"], _next_day(lines), strict=False)
        if (evidence := ids.intersection(map(str, asked["evidence"])))
    ]
    name = f"beam-{path.name.partition('.')[0]}"
    return Chat(name=name, source="beam", group=None, lines=lines, questions=questions)
