"""Running the graph for one message: its input, and the reply's text among the events of the run."""

from typing import Any

from langchain_core.messages import AIMessageChunk
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import patch_config

from akira.state.checks import check_conversation, check_message
from akira.state.inputs import Conversation, Message
from akira.state.messages import from_ai, to_human
from akira.state.results import Reply


def run_of(
    conversation: Conversation, message: Message | str, instructions: str | None, config: RunnableConfig | None = None
) -> tuple[Any, RunnableConfig]:
    """The graph's input and config for one turn."""
    message = check_message(message)
    identity = check_conversation(conversation).model_dump()
    given = {**identity, "messages": [to_human(message)], "quote": message.quote, "instructions": instructions}
    return given, patch_config(config, configurable={"thread_id": conversation.id})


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
            case "updates", {"tools": _} if self._streamed:
                self._streamed = False
                return "\n"
            case "updates", {"record": update} | {"settle": update}:
                self.reply = from_ai(update["messages"][-1])
                return "" if self._streamed else self.reply.text
        return ""
