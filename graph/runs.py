"""Running the graph for one message: its input, and the reply's text among the events of the run."""

from collections.abc import Mapping
from typing import Any

from langchain_core.messages import AIMessageChunk
from langchain_core.runnables import RunnableConfig

from akira.graph.run_input import Delivery
from akira.state.checks import check_conversation, check_message
from akira.state.errors import InputError
from akira.state.inputs import Conversation, Message
from akira.state.messages import from_ai, to_human
from akira.state.results import Reply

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
    """Picks the reply's text out of a run's events: the model's tokens, or the whole reply if none came."""

    MODES = ["messages", "updates"]  # noqa: RUF012 (LangGraph tags events with their mode only for a list)

    def __init__(self) -> None:
        self.reply: Reply | None = None
        """Set once the turn is recorded."""
        self._streamed = False

    def of(self, event: tuple[str, Any]) -> str:
        match event:
            case "messages", (AIMessageChunk() as chunk, {"langgraph_node": "generate"}):
                self._streamed = self._streamed or bool(chunk.text)
                return str(chunk.text)
            case "updates", {"record": update} | {"settle": update}:
                self.reply = from_ai(update["messages"][-1])
                return "" if self._streamed else self.reply.text
        return ""
