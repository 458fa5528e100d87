"""One answer from a chat model: bounded retries, a deadline, and the next model if that fails."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import Runnable
from langchain_core.runnables.config import ensure_config, merge_configs

from akira.models.providers import is_mistral
from akira.models.retries import Attempts, BrokenOffError
from akira.state.errors import ModelError
from akira.state.metrics import Metrics
from akira.state.settings import Settings

T = TypeVar("T")
Bound = Runnable[LanguageModelInput, AIMessage]
log = logging.getLogger(__name__)


class _Tokens(BaseCallbackHandler):
    """Notices streaming. Once a client has seen part of an answer, a second try would garble it."""

    run_inline = True
    streamed = False

    def on_llm_new_token(self, token: Any, **kwargs: Any) -> None:
        self.streamed = self.streamed or bool(token)


class Call:
    """The policy is in `_tries` and `_pause`; `run` and `arun` differ only in how they wait."""

    def __init__(
        self,
        models: Sequence[BaseChatModel],
        bind: Callable[[BaseChatModel], Bound],
        purpose: str,
        settings: Settings,
        metrics: Metrics,
    ) -> None:
        self._models = models
        self._bind = bind
        self._purpose = purpose
        self._settings = settings
        self._metrics = metrics
        self._tokens = _Tokens()
        self._failure: ModelError | None = None

    def run(self, messages: Sequence[BaseMessage]) -> AIMessage:
        config = merge_configs(ensure_config(), {"callbacks": [self._tokens]})
        for model, attempts in self._tries():
            try:
                call = partial(self._bind(model).invoke, messages, config)
                return self._accept(model, within(attempts.time_left, call))
            except Exception as error:
                time.sleep(self._pause(attempts, error))
        raise self._failure or ModelError("no model is set")

    async def arun(self, messages: Sequence[BaseMessage]) -> AIMessage:
        config = merge_configs(ensure_config(), {"callbacks": [self._tokens]})
        for model, attempts in self._tries():
            try:
                async with asyncio.timeout(attempts.time_left):
                    return self._accept(model, await self._bind(model).ainvoke(messages, config))
            except Exception as error:
                await asyncio.sleep(self._pause(attempts, error))
        raise self._failure or ModelError("no model is set")

    def _tries(self) -> Iterator[tuple[BaseChatModel, Attempts]]:
        for model in self._models:
            attempts = Attempts(self._settings.model_retries, self._settings.model_timeout)
            self._failure = None
            while self._failure is None:
                yield model, attempts
            if self._tokens.streamed:
                return

    def _pause(self, attempts: Attempts, error: Exception) -> float:
        """How long to wait after `error`. Sets `_failure` if this model has had its last try."""
        explained = attempts.explain(error)
        self._metrics.model_errors.labels(self._purpose).inc()
        log.info("%s call failed: %s", self._purpose, explained)
        pause = None if self._tokens.streamed else attempts.pause_after(error)
        if pause is None:
            self._failure = explained
        return pause or 0

    def _accept(self, model: BaseChatModel, answer: AIMessage) -> AIMessage:
        # Mistral's client takes a stream that closes early for a whole one.
        if is_mistral(model) and answer.response_metadata.get("finish_reason") in (None, "error"):
            raise BrokenOffError
        if usage := answer.usage_metadata:
            self._metrics.model_tokens.labels(self._purpose, "input").inc(usage["input_tokens"])
            self._metrics.model_tokens.labels(self._purpose, "output").inc(usage["output_tokens"])
        if not answer.text.strip() and not answer.tool_calls:
            raise ModelError("the model's answer was empty")
        return answer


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
