"""Chat models for tests."""

import re
import threading
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from pydantic import Field


class Scripted(BaseChatModel):
    """Keeps every prompt. Says what `script` holds, in order, and after that `answer`.

    An answer is text, an AIMessage, an exception to raise, or a function of the messages that gives one of these.
    """

    answer: Any = "Ok."
    script: list[Any] = Field(default_factory=list)
    calls: list[Any] = Field(default_factory=list)
    bound: list[Any] = Field(default_factory=list)

    @property
    def _llm_type(self):
        return "scripted"

    @property
    def prompts(self):
        return ["\n".join(message.text for message in call) for call in self.calls]

    @property
    def prompt(self):
        return self.prompts[-1]

    def bind_tools(self, tools, **kwargs):
        self.bound.append([tool.name for tool in tools])
        return self

    def _next(self, messages):
        self.calls.append(messages)
        answer = self.script.pop(0) if self.script else self.answer
        answer = answer(messages) if callable(answer) else answer
        if isinstance(answer, Exception):
            raise answer
        return answer.model_copy() if isinstance(answer, AIMessage) else AIMessage(answer)

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        return ChatResult(generations=[ChatGeneration(message=self._next(messages))])

    def _stream(self, messages, stop=None, run_manager=None, **kwargs):
        answer = self._next(messages)
        for piece in re.findall(r"\s*\S+", answer.text):
            yield ChatGenerationChunk(message=AIMessageChunk(piece))
        yield ChatGenerationChunk(message=AIMessageChunk("", tool_calls=answer.tool_calls))


class Gate:
    """An answer that holds the model's call until `release` is set."""

    def __init__(self, answer="Ok."):
        self.answer = answer
        self.reached = threading.Event()
        self.release = threading.Event()

    def __call__(self, messages):
        self.reached.set()
        assert self.release.wait(60), "the gate was never released"
        return self.answer
