"""A chat model for your own tests: it needs no key and no network, and it keeps the prompts that it was given."""

import re
from collections.abc import Iterator, Sequence
from secrets import token_hex
from typing import Any, Self

from langchain_core.language_models import BaseChatModel, ModelProfile
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_function
from pydantic import Field

__all__ = ["FakeModel", "tool_call"]


def tool_call(name: str, /, **arguments: Any) -> AIMessage:
    """An answer for a FakeModel's script that calls one tool."""
    return AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": token_hex(5)[:9]}])


class FakeModel(BaseChatModel):
    """Says what `script` holds, in order, and after that `answer`. It streams word by word.

    An answer is text, an AIMessage, an exception to raise, or a function of the messages that gives one of these.
    """

    profile: ModelProfile | None = Field(default_factory=lambda: ModelProfile(tool_choice=False))
    """It calls a tool only where its script says so. With this, Akira never requires one of it."""
    answer: Any = "Ok."
    script: list[Any] = Field(default_factory=list)
    calls: list[Any] = Field(default_factory=list)
    """The messages of each call."""
    bound: list[list[str]] = Field(default_factory=list)
    """The names of the tools, for each call that was offered any."""

    @property
    def prompts(self) -> list[str]:
        """Each call's messages as one text."""
        return ["\n".join(message.text for message in call) for call in self.calls]

    @property
    def prompt(self) -> str:
        """The latest of `prompts`."""
        return self.prompts[-1]

    def bind_tools(self, tools: Sequence[Any], **options: Any) -> Self:
        self.bound.append([getattr(tool, "name", None) or convert_to_openai_function(tool)["name"] for tool in tools])
        return self

    @property
    def _llm_type(self) -> str:
        return "fake"

    def _next(self, messages: list[BaseMessage]) -> AIMessage:
        self.calls.append(messages)
        answer = self.script.pop(0) if self.script else self.answer
        answer = answer(messages) if callable(answer) else answer
        if isinstance(answer, Exception):
            raise answer
        return answer.model_copy() if isinstance(answer, AIMessage) else AIMessage(answer)

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self._next(messages))])

    def _stream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> Iterator[ChatGenerationChunk]:
        answer = self._next(messages)
        for piece in re.findall(r"\s*\S+", answer.text):
            yield ChatGenerationChunk(message=AIMessageChunk(content=piece))
        rest = answer.model_dump(include={"tool_calls", "invalid_tool_calls", "usage_metadata", "response_metadata"})
        yield ChatGenerationChunk(message=AIMessageChunk(content="", **rest))
