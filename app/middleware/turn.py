"""A turn as an agent's state holds it: its input, its steps, its answer, and the request to its model."""

import re
from collections.abc import Sequence
from contextvars import Context
from dataclasses import asdict, dataclass, field, replace
from itertools import takewhile
from typing import Annotated, Any, NotRequired, TypeVar, cast

from langchain.agents.middleware import AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.channels import UntrackedValue
from typing_extensions import TypedDict

from akira.language.redaction import Redactor
from akira.memory.lookups import NAMES, is_ours
from akira.models.answers import without_thinking
from akira.models.requests import declared_tool_use
from akira.state.errors import InputError
from akira.state.graph import Update, from_human
from akira.state.inputs import Conversation, Message
from akira.state.results import Prepared, Reply

MARK = "akira"
"""The key in `response_metadata` of a message that has been dealt with. On a reply it holds the Reply's fields."""
NOT_KEPT = "The model was shown the result. It is not kept here, where erasure could not reach it."

# LangChain's own middleware ends a failed run with one of these, written as if the model had said it.
_FAILURE = re.compile(r"Model call (?:failed after \d+ attempts?|limits exceeded)|(?:'.+' t|T)ool call limit reached")

M = TypeVar("M", bound=BaseMessage)
Request = ModelRequest[Any]
Response = ModelResponse[Any]


class Turn(TypedDict):
    """What a turn needs to go on after an interrupt. It holds no text, since the agent's checkpointer stores it."""

    input: list[str | None]
    """The ids of the messages that came with this run."""
    after: str | None
    """The id of the last message before the agent's own steps."""
    conversation: NotRequired[dict[str, Any]]
    """Set once the input is remembered."""


@dataclass
class Memory:
    """What a turn has recalled."""

    prepared: Prepared
    results: dict[str, str] = field(default_factory=dict)
    """Of its lookups, by the ids of their calls."""

    def shown(self, step: AnyMessage, steps: Sequence[AnyMessage]) -> AnyMessage:
        """A step as the model reads it. A lookup is made here, so that its result is in no message of the agent's."""
        if not (isinstance(step, ToolMessage) and step.content == NOT_KEPT):
            return step
        calls = (call for each in steps if isinstance(each, AIMessage) for call in each.tool_calls)
        call = next((call for call in calls if call["id"] == step.tool_call_id), None)
        tool = next((tool for tool in self.prepared.tools if tool.name == step.name), None)
        if call and tool and step.tool_call_id not in self.results:
            self.results[step.tool_call_id] = Context().run(tool.invoke, call["args"])
        return step.model_copy(update={"content": self.results.get(step.tool_call_id, NOT_KEPT)})


class State(AgentState[Any]):
    akira_turn: NotRequired[Annotated[Turn, PrivateStateAttr]]
    # Untracked, so that what was recalled never reaches a checkpoint that erasure cannot.
    akira_memory: NotRequired[Annotated[Memory, UntrackedValue, PrivateStateAttr]]


def said_in(state: State) -> tuple[list[Message], str | None]:
    """The turn's messages and its instructions."""
    given = input_of(state)
    said = [from_human(each, each.additional_kwargs.get("quote")) for each in given if isinstance(each, HumanMessage)]
    return said, "\n\n".join(message.text for message in given if isinstance(message, SystemMessage)) or None


def begun(state: State, conversation: Conversation, prepared: Prepared) -> Update:
    if prepared.reply:
        return {"messages": [_answer(prepared.reply)], "jump_to": "end"}
    turn = {**state["akira_turn"], "conversation": conversation.model_dump()}
    return {"akira_turn": turn, "akira_memory": Memory(prepared)}


def _ours(request: Request) -> dict[str, BaseTool]:
    """An agent's own tool of the same name takes the place of ours, and other middleware may take ours away."""
    return {each.name: each for each in request.tools if isinstance(each, BaseTool) and is_ours(each)}


def can_search(request: Request) -> bool:
    return _ours(request).keys() >= set(NAMES) and bool(declared_tool_use(request.model))


def still_good(request: Request) -> Memory | None:
    """A run that resumes at the model has lost what was prepared, and a model without tools needs more of it."""
    memory = cast(State, request.state).get("akira_memory")
    return None if memory and memory.prepared.tools and not can_search(request) else memory


def with_memory(request: Request, memory: Memory) -> Request | AIMessage:
    """The request with Akira's transcript in place of the agent's, which may hold anybody's messages."""
    state, prepared, ours = cast(State, request.state), memory.prepared, _ours(request)
    if prepared.reply:
        return _answer(prepared.reply)
    system, *transcript, asked = prepared.messages
    if request.system_message:
        system = _extended(request.system_message, prepared.notes)
    if media := [block for message in input_of(state) for block in message.content if _text_of(block) is None]:
        asked = HumanMessage([{"type": "text", "text": asked.text}, *media])
    steps = _steps(request.messages, state["akira_turn"])
    messages = cast(list[AnyMessage], [*transcript, asked, *(memory.shown(step, steps) for step in steps)])
    theirs = [each for each in request.tools if not is_ours(each)]
    tools = [*theirs, *(ours[each.name] for each in prepared.tools if each.name in ours)]
    return request.override(system_message=cast(SystemMessage, system), messages=messages, tools=tools)


def redacted(message: M, redact: Redactor) -> M:
    if isinstance(message.content, str):
        return message.model_copy(update={"content": redact(message.content)})
    blocks = [
        block if (text := _text_of(block)) is None else {"type": "text", "text": redact(text)}
        for block in message.content
    ]
    return message.model_copy(update={"content": blocks})


def new_input(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """This run's system messages, then its user's. A redelivery is not at the end: it took its first copy's place."""
    unseen = [message for message in messages if MARK not in message.response_metadata]
    trailing = {each.id for each in takewhile(lambda each: each.type in ("human", "system"), reversed(messages))}
    said = [message for message in unseen if isinstance(message, HumanMessage)]
    said = [message for message in said if message.id in trailing] or said[-1:]
    if not said:
        raise InputError("messages: there is no new message of the user's")
    return [*(message for message in unseen if isinstance(message, SystemMessage)), *said]


def input_of(state: State) -> list[AnyMessage]:
    """The turn's input as other middleware has left it. For a message that was summarised away, the id is enough."""
    present = {message.id: message for message in state["messages"]}
    *others, asked = state["akira_turn"]["input"]
    return [*(present[each] for each in others if each in present), present.get(asked, HumanMessage("…", id=asked))]


def _steps(messages: list[AnyMessage], turn: Turn) -> list[AnyMessage]:
    """This turn's tool calls and their results."""
    starts = [n for n, message in enumerate(messages) if message.id == turn["after"]]
    starts = starts or [n for n, message in enumerate(messages) if isinstance(message, HumanMessage)]
    return messages[starts[-1] + 1 :] if starts else messages


def is_new_answer(message: AnyMessage, turn: Turn) -> bool:
    is_new = message.id != turn["after"] and MARK not in message.response_metadata
    is_failure = not message.response_metadata and _FAILURE.match(message.text)
    says_something = bool(without_thinking(message.text).strip()) and not is_failure
    return is_new and isinstance(message, AIMessage | ToolMessage) and says_something


def receipts_marked(response: Response) -> Response:
    """`ToolStrategy` acknowledges a structured response with a tool message, which is not meant for the user."""
    result = [marked(each, {}) if isinstance(each, ToolMessage) else each for each in response.result]
    return replace(response, result=result)


def final_message(messages: Sequence[AnyMessage]) -> AnyMessage:
    """The last message; or, if that only acknowledges a structured response, what the model said along with it."""
    last = messages[-1]
    is_receipt = isinstance(last, ToolMessage) and last.response_metadata.get(MARK) == {}
    return next((each for each in reversed(messages) if isinstance(each, AIMessage)), last) if is_receipt else last


def _text_of(block: str | dict[str, Any]) -> str | None:
    """None for media."""
    if isinstance(block, str):
        return block
    return str(block.get("text", "")) if block.get("type") == "text" else None


def _extended(system: SystemMessage, notes: str) -> SystemMessage:
    """Blocks stay blocks, with their cache marks."""
    own = system.content
    content = f"{own}\n\n{notes}" if isinstance(own, str) else [*own, {"type": "text", "text": f"\n\n{notes}"}]
    return system.model_copy(update={"content": content})


def _answer(reply: Reply) -> AIMessage:
    return marked(AIMessage(reply.text), details_of(reply))


def details_of(reply: Reply) -> dict[str, Any]:
    return {name: value for name, value in asdict(reply).items() if name not in ("text", "usage")}


def marked(message: M, details: dict[str, Any]) -> M:
    return message.model_copy(update={"response_metadata": {**message.response_metadata, MARK: details}})
