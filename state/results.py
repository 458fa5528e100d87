"""What callers get back from a turn, from history and from recall."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from langchain_core.messages import BaseMessage
from langchain_core.tools import BaseTool

from akira.state.inputs import Conversation
from akira.state.journal import Role

ContextHint = Literal["weather", "search", "emotion", "short_question", "general"]
FinishReason = Literal["stop", "length", "content_filter", "other"]
MemoryKind = Literal["message", "fact", "episode", "knowledge", "note"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply:
    """The bot's answer to one message."""

    text: str
    message_id: str
    replayed: bool = False
    """The message was a redelivery, and this is the answer that it got before."""
    usage: dict[str, int] = field(default_factory=dict)
    """`input_tokens`, `output_tokens`, `total_tokens` and `cached_tokens`, where the model reported them."""
    finish_reason: FinishReason = "stop"
    """Anything but "stop" means that the text is incomplete: the provider cut it off or filtered it."""
    is_reply: bool = False
    quoted_author: str = ""
    context_hint: ContextHint | Literal[""] = ""
    priority: int = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredMessage:
    """One line of a room's history."""

    id: str
    role: Role
    author: str | None
    """The sender's user id; None for the bot."""
    name: str | None
    text: str
    kind: str
    sent_at: datetime
    parent_id: str | None
    topic: str | None
    topic_changed: bool
    relevance: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Recalled:
    """One remembered item."""

    kind: MemoryKind
    id: str
    text: str
    author: str | None
    """The speaker's display name, or else their id. For a passage, its document's name. None for anything else."""
    at: datetime | None
    score: float
    """From 0 to 1, comparable across kinds."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Prepared:
    """The first half of a turn: the context for a model of the caller's own."""

    message_id: str
    """The id of the user's message, for `record_reply(reply_to=...)`."""
    messages: list[BaseMessage] = field(default_factory=list)
    """The whole prompt: a system message, then the latest messages, the user's last."""
    notes: str = ""
    """That system message less the persona, for an agent that has its own."""
    recalled: list[Recalled] = field(default_factory=list)
    tools: list[BaseTool] = field(default_factory=list)
    """The memory tools for this turn, if they were asked for."""
    reply: Reply | None = None
    """Set for a memory command or a redelivery, which is answered already: send this, and call no model."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ConversationInfo:
    """One row of a hub's list of conversations."""

    conversation: Conversation
    name: str | None
    last_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Session:
    """A conversation's open session."""

    id: str
    conversation: Conversation
    started_at: datetime
    overrides: dict[str, Any]
