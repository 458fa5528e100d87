"""The graph's typed state, and our messages and replies as the LangChain messages in it."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal, NotRequired

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage, RemoveMessage, convert_to_messages
from langgraph.channels import UntrackedValue
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from typing_extensions import TypedDict

from akira.state.inputs import Conversation, Message
from akira.state.journal import Line, Origin
from akira.state.results import ContextHint, FinishReason, Reply

MESSAGES_KEPT = 20

Route = Literal["model", "command", "replay"]


def recent_messages(kept: list[AnyMessage], update: Any) -> list[AnyMessage]:
    """The reducer of `messages`: bounded, and a message that comes again moves to the end.

    New input displaces input that was never answered. That is in the journal if it was accepted, and if it was
    refused it must not pass for part of this turn.
    """
    new: list[Any] = convert_to_messages(update if isinstance(update, list) else [update])
    if new and isinstance(new[0], RemoveMessage):
        kept, new = ([], new[1:]) if new[0].id == REMOVE_ALL_MESSAGES else (kept, [])
    if any(isinstance(message, HumanMessage) for message in new):
        kept = kept[: len(kept) - len(trailing_input(kept))]
    ids = {message.id for message in new} - {None}
    return [*[message for message in kept if message.id not in ids][-max(MESSAGES_KEPT - len(new), 1) :], *new]


def trailing_input(messages: list[Any]) -> list[HumanMessage]:
    """The user's messages after the last one that is anybody else's."""
    others = [n for n, message in enumerate(messages) if not isinstance(message, HumanMessage)]
    return messages[others[-1] + 1 :] if others else messages


@dataclass(frozen=True, slots=True)
class ToolContext:
    """Who is asking. A tool gets it as `runtime.context`, by declaring `runtime: ToolRuntime[ToolContext]`."""

    conversation: Conversation
    message_id: str
    metadata: dict[str, Any]
    """That of the message being answered, redacted."""


class Cursor(TypedDict):
    """What a window was read from, and how far."""

    room: int
    member: int
    thread: int
    size: int
    revision: int
    position: int


class ReplyContext(TypedDict):
    priority: int
    text: str
    author: str
    from_bot: bool
    from_self: bool
    hint: ContextHint | Literal[""]


class Turn(TypedDict):
    """The message that is being answered."""

    route: Route
    entry: Line | None
    quoted: Line | None
    contradictions: list[str]


class Answer(TypedDict):
    """A reply that is not recorded yet."""

    id: str | None
    text: str
    origin: Origin
    usage: dict[str, int]
    finish_reason: NotRequired[FinishReason]
    model: NotRequired[str]
    kind: NotRequired[str]


class Input(TypedDict):
    # An untracked value is gone by the next turn; any other would stand in for one that the caller left out.
    messages: Annotated[list[AnyMessage], recent_messages]
    user: NotRequired[Annotated[str | None, UntrackedValue]]
    group: NotRequired[Annotated[str | None, UntrackedValue]]
    hub: NotRequired[Annotated[str | None, UntrackedValue]]
    quote: NotRequired[Annotated[dict[str, Any] | None, UntrackedValue]]
    instructions: NotRequired[Annotated[str | None, UntrackedValue]]
    listen: NotRequired[Annotated[bool | None, UntrackedValue]]


class Output(TypedDict):
    messages: Annotated[list[AnyMessage], recent_messages]


class State(Input):
    binding: dict[str, Any]
    """The conversation that this thread belongs to."""
    window: list[Line]
    cursor: Cursor
    summary: dict[str, Any]
    turn: Turn
    reply_context: ReplyContext
    recalled: list[dict[str, Any]]
    prompt: dict[str, Any] | None
    """The parts of this turn's prompt, until its reply is recorded."""
    steps: list[dict[str, Any]]
    """This turn's tool calls and their results. As messages, LangGraph would stream them with the answer."""
    spent: dict[str, int]
    """The tokens of this turn's calls so far."""
    answer: Answer | None


Update = dict[str, Any]


EXTRAS = ("sent_at", "kind", "forwarded", "metadata", "thread")
"""The fields of a Message that travel in `additional_kwargs`."""

MEDIA_BLOCKS = {"image": "image", "image_url": "image", "audio": "audio", "video": "video", "file": "document"}


def to_human(message: Message) -> HumanMessage:
    extras = message.model_dump(mode="json", include=set(EXTRAS), exclude_defaults=True)
    if extras.get("metadata") == {}:
        del extras["metadata"]
    return HumanMessage(message.text, id=message.id, name=message.name, additional_kwargs=extras)


def from_human(message: BaseMessage, quote: Any = None) -> Message:
    """Of media in the content only its kind is kept."""
    extras = {name: value for name in EXTRAS if (value := message.additional_kwargs.get(name)) is not None}
    for block in message.content if isinstance(message.content, list) else ():
        if isinstance(block, dict) and (kind := MEDIA_BLOCKS.get(str(block.get("type")))):
            extras.setdefault("kind", kind)
    return Message(text=str(message.text), id=message.id, name=message.name, quote=quote, **extras)


def to_ai(reply: Reply) -> AIMessage:
    details = asdict(reply)
    return AIMessage(details.pop("text"), id=details.pop("message_id"), response_metadata={"akira": details})


def from_ai(message: BaseMessage) -> Reply:
    return Reply(text=str(message.text), message_id=str(message.id), **message.response_metadata["akira"])
