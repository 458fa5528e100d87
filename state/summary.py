"""The mental summary, and the working notes from which it is kept up to date."""

import json
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

Emotion = Literal["neutral", "happy", "sad", "worried", "frustrated", "confused"]
Pattern = Literal["asks", "requests", "narrates", "chats", "complains"]
Tone = Literal["neutral", "playful", "warm", "serious", "tense"]
Formality = Literal["casual", "neutral", "formal"]
Length = Literal["short", "medium", "long"]
Gender = Literal["masculine", "feminine"]
Sought = Literal["person", "thing"]

LONGEST_RESOLVED = 600
LONGEST_ITEM = 160
MOST_ITEMS = 5
MOST_IN_PATH = 8
SHOWN_ITEMS = 3


class MentalSummary(BaseModel):
    """The hidden running picture of one conversation. Lists are oldest first."""

    topic: str | None = None
    subtopics: list[str] = []
    """The sides of the topic that have come up."""
    path: list[str] = []
    """The latest topics in order, the present one last."""
    resolved: str = ""
    """The last user message, with what it leaves unsaid added in brackets."""
    key_message: str | None = None
    """The last user message that was more than chatter."""
    emotion: Emotion = "neutral"
    pattern: Pattern | None = None
    """What the user has mostly been doing."""
    open_questions: list[str] = []
    """Questions that have had no answer, each self-contained."""
    known: list[str] = []
    """What the user says they know or have tried, and what the bot has explained."""
    contradictions: list[str] = []
    """Statements of the user's that go against an earlier one."""
    language: str | None = None
    """ISO 639-1 code of the user's prevailing language, where known."""
    tone: Tone = "neutral"
    formality: Formality = "neutral"
    preferred_length: Length = "medium"

    def render(self) -> str:
        """Short English notes, one a line, with users' words as JSON strings."""
        waiting = [question for question in self.open_questions if not self._is_last_message(question)]
        quoted = {
            "Topic": [self.topic] if self.topic else [],
            "Subtopics": self.subtopics,
            "Earlier topics": [topic for topic in dict.fromkeys(self.path) if topic != self.topic],
            "Last key message": [text for text in [self.key_message] if text and not self._is_last_message(text)],
            "Still unanswered": [question for question in waiting if question != self.key_message] or waiting,
            "The user already knows, or has had answered": self.known,
            "This changes what the user said before": self.contradictions,
        }
        lines = [f"{label}: {_strings(items[-SHOWN_ITEMS:])}" for label, items in quoted.items() if items]
        if self.emotion != "neutral":
            lines.append(f"The user seems {self.emotion}.")
        if self.pattern:
            lines.append(f"The user mostly {self.pattern}.")
        return "\n".join(lines)

    def _is_last_message(self, text: str) -> bool:
        return text[: LONGEST_ITEM // 2].split() == self.resolved[: LONGEST_ITEM // 2].split()


class Referent(BaseModel):
    """Something that a later message may point back to."""

    text: str
    stems: list[str]
    base: str | None = None
    """Less its last complement: of "tempo em Luanda", "tempo"."""
    name: bool = False
    person: bool | None = None
    introduced: bool = False
    """The user asked for an account of it, and did not only mention it."""
    plural: bool = False
    gender: Gender | None = None
    message: int | None = None
    """The key of the last message about it."""


class Focus(BaseModel):
    """What is being talked about."""

    topics: list[Referent] = []
    """The most recent first."""
    closed: bool = False
    """The user has left the first of them and named no other."""
    mentioned: list[Referent] = []
    """What has come up under the present topic, the most recent first."""
    aspect: str | None = None
    """The side of the topic that was last asked about, or else the question's verb."""
    passing: Referent | None = None
    """What the last message named, and was taken for a part of the topic. It may have been a new one."""
    comparing: bool = False
    """The last message set the topic against the first of `mentioned`."""
    asked_back: bool = False
    """The last message put a question to the other side."""
    established: bool = False
    """The topic has outlasted the message that brought it."""
    narrating: bool = False
    """The last message told something, or asked the other side to."""
    heard: list[str] = []
    """Stems of the nouns in the bot's last answer."""
    seeking: Sought | None = None
    """The last message asked for something by name."""
    answer: Referent | None = None
    """The name that the bot gave for it."""

    @property
    def topic(self) -> Referent | None:
        return self.topics[0] if self.topics and not self.closed else None


class SummaryState(BaseModel):
    """All that is stored for a conversation. Only `summary` is ever shown."""

    thread: int = 0
    """The thread that it is of. When the user writes in another, it is rebuilt from that one's messages."""
    summary: MentalSummary = MentalSummary()
    focus: Focus = Focus()
    habits: dict[str, float] = {}
    """Fading counts of what the user's messages have been like."""
    asked_length: Length | None = None
    waiting: dict[int, str] = {}
    """The open questions, by the keys of their messages."""
    turns: int = 0
    """User messages since the model pass last ran."""
    refined: int = 0
    """The model pass's cursor."""
    position: int = 0
    """The rule pass's cursor."""
    last_said: int | None = None
    """The key of the message that `resolved` stands for."""
    topic_at: datetime | None = None
    borrowed: bool = False
    """It has taken something from other members' messages."""


class Digest(BaseModel):
    """How far a room's messages have been folded into key sentences."""

    seen: int = 0
    """The journal's position at the last fold. What arrived later is not covered, whenever it was sent."""
    through: tuple[datetime, int] | None = None
    """The send time and position of the last message covered."""

    def covers(self, sent_at: datetime, position: int) -> bool:
        return self.through is not None and position <= self.seen and (sent_at, position) <= self.through


def _strings(items: list[str]) -> str:
    return ", ".join(json.dumps(" ".join(item.split()), ensure_ascii=False) for item in items)
