"""The chat model that a run's streams and callbacks see in place of the real one.

LangGraph streams whatever a model emits, thoughts included. So the real model runs with none of the run's callbacks,
and this one repeats the answer alone. Text that leads up to a tool call is no answer either, and nothing tells it
apart until the call comes. So where tools are offered, the pieces are passed on only when the model has finished.
"""

from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any, Self

from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.base import LangSmithParams
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, message_chunk_to_message
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import RunnableBinding, RunnableConfig

from akira.models.answers import ThoughtFilter, answer_alone, calls_tools, with_text
from akira.models.requests import Bound, Request


class Relay(BaseChatModel):
    source: BaseChatModel
    bound: Any
    arguments: dict[str, Any]
    inner_config: Any
    may_call_tools: bool
    must_call_a_tool: bool
    withheld: AIMessage | None = None
    """The model's whole message, where that was not an answer."""
    has_streamed: bool = False
    """Once a client has seen part of an answer, a second try would garble it."""

    @classmethod
    def of(cls, source: BaseChatModel, bound: Bound, config: RunnableConfig, request: Request) -> Self:
        """`bound` is `source` with its tools and options, and `config` is all the config that it gets."""
        # A binding would add the run's callbacks to `config` again, so it is taken apart.
        inner, arguments = (bound.bound, dict(bound.kwargs)) if isinstance(bound, RunnableBinding) else (bound, {})
        return cls(
            source=source,
            bound=inner,
            arguments=arguments,
            inner_config=config,
            may_call_tools=bool(request.tools),
            must_call_a_tool=bool(request.required_tool),
            name=source.get_name(),
            cache=False,
        )

    @property
    def _llm_type(self) -> str:
        return self.source._llm_type

    def _get_ls_params(self, stop: list[str] | None = None, **kwargs: Any) -> LangSmithParams:
        """Traces name the real provider and model."""
        return self.source._get_ls_params(stop, **kwargs)

    def _generate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        return self._result(self.bound.invoke(messages, self.inner_config, **self.arguments))

    async def _agenerate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        return self._result(await self.bound.ainvoke(messages, self.inner_config, **self.arguments))

    def _stream(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> Iterator[ChatGenerationChunk]:
        thoughts, pieces = ThoughtFilter(), self.bound.stream(messages, self.inner_config, **self.arguments)
        for piece in self._shown(list(pieces)) if self.may_call_tools else pieces:
            yield self._chunk(piece, thoughts)
        yield self._last_chunk(thoughts)

    async def _astream(
        self, messages: list[BaseMessage], *args: Any, **kwargs: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        thoughts, pieces = ThoughtFilter(), self.bound.astream(messages, self.inner_config, **self.arguments)
        if self.may_call_tools:
            for piece in self._shown([each async for each in pieces]):
                yield self._chunk(piece, thoughts)
        else:
            async for piece in pieces:
                yield self._chunk(piece, thoughts)
        yield self._last_chunk(thoughts)

    def _result(self, message: AIMessage) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=answer_alone(self._shown([message])[0]))])

    def _shown(self, pieces: Sequence[Any]) -> Sequence[AIMessage]:
        """A whole message's pieces if it is an answer, and otherwise only its cost."""
        whole = message_chunk_to_message(pieces[0] + list(pieces[1:]) if pieces[1:] else pieces[0])
        if not (isinstance(whole, AIMessage) and (self.must_call_a_tool or calls_tools(whole))):
            return pieces
        self.withheld = whole
        return [AIMessage("", usage_metadata=whole.usage_metadata)]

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
