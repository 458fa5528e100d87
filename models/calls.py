"""One answer from a chat model: bounded retries, a deadline, and the next model if that fails."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import ensure_config

from akira.models import answers
from akira.models.providers import ALWAYS_GIVE_A_REASON, name_of, provider_of
from akira.models.relay import Relay
from akira.models.requests import Bound, Request
from akira.models.retries import Attempts, BrokenOffError, is_refused_request
from akira.state.errors import ModelError
from akira.state.metrics import Metrics
from akira.state.settings import Settings

T = TypeVar("T")
BYTES_A_TOKEN = 3
log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Usage:
    """What one answer cost. Where the provider reports nothing, the tokens are estimated from the text's size."""

    model: str
    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0


OnUsage = Callable[[Usage], None]
RefusedOptions = set[tuple[int, frozenset[str]]]
"""The options that a client's server has refused, by the client's `id`, so that they are not sent again."""


class _Deadline(BaseCallbackHandler):
    """Ends a stream that nobody waits for any more. A client's own timeout starts again with every token."""

    run_inline = True
    raise_error = True

    def __init__(self, attempts: Attempts) -> None:
        self._attempts = attempts

    def on_llm_new_token(self, token: Any, **kwargs: Any) -> None:
        if not self._attempts.time_left:
            raise TimeoutError


@dataclass(slots=True)
class _Try:
    model: BaseChatModel
    attempts: Attempts
    options: dict[str, Any]
    dropped: frozenset[str] = frozenset()
    """The options that the server refused in an earlier try."""
    relay: Relay | None = None

    @property
    def has_streamed(self) -> bool:
        return self.relay is not None and self.relay.has_streamed


class Call:
    """The policy is in `_tries` and `_pause`; `run` and `arun` differ only in how they wait."""

    def __init__(
        self,
        models: Sequence[BaseChatModel],
        request: Request,
        settings: Settings,
        metrics: Metrics,
        refused: RefusedOptions,
        on_usage: OnUsage | None = None,
    ) -> None:
        self._models = models
        self._request = request
        self._settings = settings
        self._metrics = metrics
        self._refused = refused
        self._on_usage = on_usage
        self.answered_by = ""
        """The name of the model that gave the last answer, which may be the fallback."""
        self._failure: ModelError | None = None

    def run(self, messages: Sequence[BaseMessage]) -> AIMessage:
        for each in self._tries():
            try:
                model, config = self._ready(each)
                answer = within(each.attempts.time_left, partial(model.invoke, messages, config))
                return self._accept(each, messages, answer)
            except Exception as error:
                time.sleep(self._pause(each, messages, error))
        raise self._failure or ModelError("no model is set")

    async def arun(self, messages: Sequence[BaseMessage]) -> AIMessage:
        for each in self._tries():
            try:
                model, config = self._ready(each)
                async with asyncio.timeout(each.attempts.time_left):
                    return self._accept(each, messages, await model.ainvoke(messages, config))
            except Exception as error:
                await asyncio.sleep(self._pause(each, messages, error))
        raise self._failure or ModelError("no model is set")

    def _tries(self) -> Iterator[_Try]:
        for model in self._models:
            options = self._request.options(model)
            attempts = Attempts(self._settings.model_retries, self._settings.model_timeout)
            each = _Try(model, attempts, {} if (id(model), frozenset(options)) in self._refused else options)
            self._failure = None
            while self._failure is None:
                yield each
            if each.has_streamed:
                return

    def _ready(self, each: _Try) -> tuple[Bound, RunnableConfig | None]:
        """What to invoke, and with which config. If anybody is listening to the run, they listen to a relay."""
        bound = self._request.bind(each.model, each.options, self._settings.prompt_tokens)
        config: RunnableConfig = {"callbacks": [_Deadline(each.attempts)]}
        callbacks = ensure_config().get("callbacks")
        if not getattr(callbacks, "handlers", callbacks):
            return bound, config
        each.relay = Relay.of(each.model, bound, config)
        return each.relay, None

    def _pause(self, each: _Try, messages: Sequence[BaseMessage], error: Exception) -> float:
        """How long to wait after `error`. Sets `_failure` if this model has had its last try."""
        explained = each.attempts.explain(error)
        if unfinished := answers.carried_by(error):
            self._count(each.model, messages, unfinished)
            explained = ModelError(answers.UNFINISHED[answers.finish_reason(unfinished)])
        self._metrics.model_errors.labels(self._request.purpose).inc()
        log.info("%s call failed: %s", self._request.purpose, explained)
        if each.options and is_refused_request(error) and not each.has_streamed:
            # Many servers speak a provider's protocol and know only its basic arguments.
            each.options, each.dropped = {}, frozenset(each.options)
            return 0
        pause = None if each.has_streamed else each.attempts.pause_after(error)
        if pause is None:
            self._failure = explained
        return pause or 0

    def _accept(self, each: _Try, messages: Sequence[BaseMessage], given: AIMessage) -> AIMessage:
        self._count(each.model, messages, given)
        if each.dropped:
            self._refused.add((id(each.model), each.dropped))
        # Some clients take a stream that closes early for a whole one.
        said = answers.given_reason(given)
        if said == "error" or (not said and provider_of(each.model) in ALWAYS_GIVE_A_REASON):
            raise BrokenOffError
        answer, reason = answers.answer_alone(given), answers.finish_reason(given)
        is_empty = not (answer.text.strip() or answer.tool_calls or answer.invalid_tool_calls)
        # A user can be shown part of a reply, and be told so. Memory must never keep part of a summary or a fact.
        if reason != "stop" and (is_empty or self._request.purpose == "background"):
            raise ModelError(answers.UNFINISHED[reason])
        if is_empty:
            raise ModelError("the model's answer was empty")
        # Some providers sign their thoughts, and want those blocks back with the results of the tools.
        return given if given.tool_calls and given.text == answer.text and isinstance(given.content, list) else answer

    def _count(self, model: BaseChatModel, messages: Sequence[BaseMessage], answer: AIMessage) -> None:
        name, usage = name_of(model), answers.usage_of([answer])
        self.answered_by = name
        for direction in ("input", "output", "cached"):
            if (tokens := usage.get(f"{direction}_tokens")) is not None:
                self._metrics.model_tokens.labels(self._request.purpose, direction, name).inc(tokens)
        if self._on_usage:
            read, written = usage.get("input_tokens"), usage.get("output_tokens")
            cached = usage.get("cached_tokens", 0)
            self._on_usage(Usage(name, read or _estimate(messages), written or _estimate([answer]), cached))


def _estimate(messages: Sequence[BaseMessage]) -> int:
    return sum(len(message.text.encode(errors="replace")) for message in messages) // BYTES_A_TOKEN


def within(seconds: float, call: Callable[[], T]) -> T:
    """A blocking call cannot be interrupted, so it runs in a thread that is left behind if time runs out."""
    result: Future[T] = Future()

    def work() -> None:
        try:
            result.set_result(call())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=copy_context().run, args=(work,), name="akira-model", daemon=True).start()
    return result.result(seconds)
