"""The chat model that a run's streams and callbacks see in place of the real one.

LangGraph streams whatever a model emits, thoughts included. So the real model runs with none of the run's callbacks,
and this one repeats the answer alone.
"""

from collections.abc import AsyncIterator, Iterator
from typing import Any, Self

from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.base import LangSmithParams
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import RunnableBinding, RunnableConfig

from akira.models.answers import answer_alone, with_text
from akira.models.requests import Bound
from akira.models.thinking import ThoughtFilter


class Relay(BaseChatModel):
    source: BaseChatModel
    bound: Any
    arguments: dict[str, Any]
    inner_config: Any
    has_streamed: bool = False
    """Once a client has seen part of an answer, a second try would garble it."""

    @classmethod
    def of(cls, source: BaseChatModel, bound: Bound, config: RunnableConfig) -> Self:
        """`bound` is `source` with its tools and options, and `config` is all the config that it gets."""
        # A binding would add the run's callbacks to `config` again, so it is taken apart.
        inner, arguments = (bound.bound, dict(bound.kwargs)) if isinstance(bound, RunnableBinding) else (bound, {})
        return cls(
            source=source, bound=inner, arguments=arguments, inner_config=config, name=source.get_name(), cache=False
        )

    @property
    def _llm_type(self) -> str:
        return self.source._llm_type

    def _get_ls_params(self, stop: list[str] | None = None, **kwargs: Any) -> LangSmithParams:
        """Traces name the real provider and model."""
        return self.source._get_ls_params(stop, **kwargs)

    def _generate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        return _result(self.bound.invoke(messages, self.inner_config, **self.arguments))

    async def _agenerate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        return _result(await self.bound.ainvoke(messages, self.inner_config, **self.arguments))

    def _stream(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> Iterator[ChatGenerationChunk]:
        thoughts = ThoughtFilter()
        for piece in self.bound.stream(messages, self.inner_config, **self.arguments):
            yield self._chunk(piece, thoughts)
        yield self._last_chunk(thoughts)

    async def _astream(
        self, messages: list[BaseMessage], *args: Any, **kwargs: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        thoughts = ThoughtFilter()
        async for piece in self.bound.astream(messages, self.inner_config, **self.arguments):
            yield self._chunk(piece, thoughts)
        yield self._last_chunk(thoughts)

    def _chunk(self, piece: AIMessage, thoughts: ThoughtFilter) -> ChatGenerationChunk:
        if isinstance(piece, AIMessageChunk):
            chunk = with_text(piece, thoughts.feed(piece.text))
            chunk.chunk_position = None  # `_last_chunk` is still to come
        else:  # a model that cannot stream gives its whole answer
            chunk = AIMessageChunk(**answer_alone(piece).model_dump(exclude={"type"}))
        self.has_streamed = self.has_streamed or bool(chunk.text)
        return ChatGenerationChunk(message=chunk)

    def _last_chunk(self, thoughts: ThoughtFilter) -> ChatGenerationChunk:
        return ChatGenerationChunk(message=AIMessageChunk(content=thoughts.end(), chunk_position="last"))


def _result(message: AIMessage) -> ChatResult:
    return ChatResult(generations=[ChatGeneration(message=answer_alone(message))])
