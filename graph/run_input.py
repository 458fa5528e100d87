"""Checks and redacts a run's input before LangGraph sees it. A node would be too late: by then it is stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import convert_to_messages
from langgraph.types import Command
from pydantic import StrictBool

from akira.graph.engine import Engine
from akira.memory import threads
from akira.memory.services import Services
from akira.nodes.steps.receiving import redacted
from akira.privacy import off_record
from akira.state.checks import checked
from akira.state.errors import InputError, IsolationError
from akira.state.graph import trailing_input
from akira.state.inputs import DEFAULT_HUB, Conversation, Message, Text
from akira.state.messages import from_human, to_human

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
    return RunInput(*threads.owner(engine.all_services(), thread_id or ""), given)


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
