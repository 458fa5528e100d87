"""One run of the graph: its checked and redacted input, and what of its events a caller sees.

A node would be too late to check the input: by then LangGraph has stored it. And LangGraph has one option,
`output_keys`, for results and for the `updates` stream, where Studio looks for hidden state.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, convert_to_messages
from langchain_core.runnables import RunnableConfig
from langgraph.types import Command
from pydantic import StrictBool

from akira.graph.engine import Engine
from akira.memory import sessions
from akira.memory.services import Services
from akira.nodes.steps.receiving import redacted
from akira.privacy import off_record
from akira.state.errors import InputError, IsolationError
from akira.state.graph import Output, from_ai, from_human, to_human, trailing_input
from akira.state.inputs import DEFAULT_HUB, Conversation, Message, Text, check_conversation, check_message, checked
from akira.state.results import Reply

MOST_MESSAGES = 100
"""Unanswered messages in one input."""


class Delivery(dict[str, Any]):
    """An input that ChatManager made. There a known id is a platform's redelivery, whatever the text has become."""


@dataclass(frozen=True, slots=True)
class RunInput:
    services: Services
    conversation: Conversation
    input: Any
    possible_edit: Message | None = None
    """The last message, if a LangGraph client chose its id: such a client edits by sending an id again."""
    is_off_record: bool = False
    """It must not reach a checkpoint."""


def check_input(engine: Engine, given: Any, thread_id: str | None, key_hub: str | None) -> RunInput:
    """`key_hub` is the hub of the API key that the run came with, if it came with one."""
    if given is None or isinstance(given, Command):
        run_input = _resumed(engine, given, thread_id)
    elif isinstance(given, Mapping):
        run_input = _new(engine, given, _conversation(given, thread_id, key_hub))
    else:
        raise InputError('input: must be a mapping such as {"messages": [...], "user": ...}')
    if key_hub not in (None, run_input.conversation.hub):
        raise IsolationError("hub: the API key is another hub's")
    return run_input


def _resumed(engine: Engine, given: Command[Any] | None, thread_id: str | None) -> RunInput:
    if given and (given.update or given.goto):
        raise InputError("input: a Command may only resume")
    return RunInput(*sessions.owner_of_thread(engine.all_services(), thread_id or ""), given)


def _conversation(given: Mapping[str, Any], thread_id: str | None, key_hub: str | None) -> Conversation:
    user, group, hub = given.get("user"), given.get("group"), given.get("hub")
    if user is None:
        if group is not None or thread_id is None:
            raise InputError("user: is required in a group, and in a run that has no thread_id")
        user = f"thread:{thread_id}"
    return Conversation(user=user, group=group, hub=(key_hub or DEFAULT_HUB) if hub is None else hub)


def _new(engine: Engine, given: Mapping[str, Any], conversation: Conversation) -> RunInput:
    *earlier, last = _unanswered(given.get("messages"))
    messages = [*map(from_human, earlier), from_human(last, given.get("quote"))]
    instructions = checked("instructions", Text | None, given.get("instructions"))
    services = engine.services(conversation.hub)
    redact = services.redactor_of(conversation.hub)
    messages = [redacted(redact, message) for message in messages]
    quote = messages[-1].quote
    clean = {
        **conversation.model_dump(),
        "messages": [to_human(message) for message in messages],
        "quote": quote and quote.model_dump(exclude_none=True),
        "instructions": instructions and redact(instructions),
    }
    if "listen" in given:
        clean["listen"] = checked("listen", StrictBool | None, given["listen"])
    possible_edit = messages[-1] if last.id and not isinstance(given, Delivery) else None
    return RunInput(services, conversation, clean, possible_edit, any(map(off_record.is_asked, messages)))


def _unanswered(given: Any) -> list[Any]:
    try:
        messages = convert_to_messages(given if isinstance(given, list) else [] if given is None else [given])
    except (ValueError, TypeError, KeyError, NotImplementedError, AttributeError):
        raise InputError("messages: each must be text, a LangChain message, or have a role and content") from None
    if not (trailing := trailing_input(messages)):
        raise InputError("messages: the last one must be the user's")
    if len(trailing) > MOST_MESSAGES:
        raise InputError(f"messages: at most {MOST_MESSAGES} may follow the last reply")
    return trailing


_OF_A_RUN = ("__", "checkpoint_")
"""How the keys begin with which LangGraph places a run in a thread."""


def run_of(
    conversation: Conversation, message: Message | str, instructions: str | None, config: RunnableConfig | None = None
) -> tuple[Any, RunnableConfig]:
    """The graph's input and config for one turn."""
    message = check_message(message)
    identity = check_conversation(conversation).model_dump()
    given = Delivery(identity, messages=[to_human(message)], quote=message.quote, instructions=instructions)
    if config is None:
        return given, {"configurable": {"thread_id": conversation.id}}
    if not isinstance(config, Mapping):
        raise InputError('config: must be a mapping such as {"callbacks": [...], "tags": [...]}')
    # A caller inside another graph hands on its node's config. The turn must not become a part of that graph's thread.
    own = {key: value for key, value in config.get("configurable", {}).items() if not key.startswith(_OF_A_RUN)}
    return given, {**config, "configurable": {**own, "thread_id": conversation.id}}


class Pieces:
    """Picks the reply's text out of a run's events: the model's tokens, and then whatever Akira adds."""

    MODES = ["messages", "updates"]  # noqa: RUF012 (LangGraph tags events with their mode only for a list)

    def __init__(self) -> None:
        self.reply: Reply | None = None
        """Set once the turn is recorded."""
        self._rounds = [""]
        """What the model has written in each request so far."""

    def of(self, event: tuple[str, Any]) -> str:
        match event:
            case "messages", (AIMessageChunk() as chunk, {"langgraph_node": "generate"}):
                self._rounds[-1] += chunk.text
                return str(chunk.text)
            case "updates", {"tools": _}:
                self._rounds.append("")
            case "updates", {"record": update} | {"settle": update}:
                self.reply = from_ai(update["messages"][-1])
                if not (last := self._rounds[-1].strip()):
                    return "\n\n" * any(self._rounds) + self.reply.text
                return self.reply.text.removeprefix(last) if self.reply.text.startswith(last) else ""
        return ""


SHOWN = list(Output.__annotations__)
INVOKING = ["updates", "values"]
"""The modes that `invoke` streams. It shows no updates, so its own keys will do."""


class OutputFilter:
    def __init__(self, options: dict[str, Any]) -> None:
        self.options = options
        self._narrowing = False
        keys, modes = options.get("output_keys"), options.get("stream_mode") or "updates"
        if keys is None or (keys == SHOWN and modes != INVOKING):
            self._narrowing = not isinstance(modes, str)
            self.options = {**options, "output_keys": SHOWN if modes == "values" else None}

    def of(self, event: Any) -> Any:
        """An event of a run that streams several modes comes tagged with its own."""
        match event if self._narrowing else None:
            case (*namespace, "values", dict() as values):
                return (*namespace, "values", _narrowed(values))
            case {"type": "values", "data": dict() as values}:
                return {**event, "data": _narrowed(values)}
        return event


def _narrowed(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key in SHOWN or key.startswith("__")}


def with_whole_replies(value: Any, whole: Callable[[str, str], str]) -> Any:
    """An event with each reply as it is to be sent, where the state has it as it is stored."""
    if isinstance(value, AIMessage) and value.id and isinstance(value.content, str):
        text = whole(value.id, value.content)
        return value if text == value.content else value.model_copy(update={"content": text})
    if type(value) is dict:
        return {key: with_whole_replies(item, whole) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(with_whole_replies(item, whole) for item in value)
    return value
