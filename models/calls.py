"""One answer from a chat model: bounded retries, a deadline, and the next model if that fails."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import ensure_config

from akira.models import answers
from akira.models.providers import name_of, provider_of
from akira.models.relay import Relay
from akira.models.requests import Abilities, Bound, Request, ToolUse
from akira.models.retries import Attempts, BrokenOffError, is_about_tools, is_refused_request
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
Plan = Callable[[BaseChatModel, ToolUse], Request]
"""Gives the request for a model that has so much use of tools. It may read the database."""


class _ToolIgnoredError(Exception):
    """The model answered, where it was told to call a tool."""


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
    tool_use: ToolUse
    request: Request = field(init=False)
    is_plain: bool = False
    """The server has refused the request's options, so it is sent without them."""
    relay: Relay | None = None

    @property
    def has_streamed(self) -> bool:
        return self.relay is not None and self.relay.has_streamed


class Call:
    """The policy is in `_tries` and `_pause`; `run` and `arun` differ only in how they wait."""

    def __init__(
        self,
        models: Sequence[BaseChatModel],
        plan: Plan,
        settings: Settings,
        metrics: Metrics,
        abilities: Abilities,
        on_usage: OnUsage | None = None,
    ) -> None:
        self._models = models
        self._plan = plan
        self._settings = settings
        self._metrics = metrics
        self._abilities = abilities
        self._on_usage = on_usage
        self.answered_by = ""
        """The name of the model that gave the last answer, which may be the fallback."""
        self.discarded: list[AIMessage] = []
        """Answers that were paid for and not used."""
        self._failure: ModelError | None = None

    def run(self) -> AIMessage:
        for each in self._tries():
            each.request = self._plan(each.model, each.tool_use)
            try:
                model, messages, config = self._ready(each)
                return self._accept(each, within(each.attempts.time_left, partial(model.invoke, messages, config)))
            except Exception as error:
                time.sleep(self._pause(each, error))
        raise self._failure or ModelError("no model is set")

    async def arun(self) -> AIMessage:
        for each in self._tries():
            each.request = await asyncio.to_thread(self._plan, each.model, each.tool_use)
            try:
                model, messages, config = self._ready(each)
                async with asyncio.timeout(each.attempts.time_left):
                    return self._accept(each, await model.ainvoke(messages, config))
            except Exception as error:
                await asyncio.sleep(self._pause(each, error))
        raise self._failure or ModelError("no model is set")

    def _tries(self) -> Iterator[_Try]:
        for model in self._models:
            attempts = Attempts(self._settings.model_retries, self._settings.model_timeout)
            each = _Try(model, attempts, self._abilities.tool_use(model))
            self._failure = None
            while self._failure is None:
                yield each
            if each.has_streamed:
                return

    def _ready(self, each: _Try) -> tuple[Bound, Sequence[BaseMessage], RunnableConfig | None]:
        """What to invoke, and with what. If anybody is listening to the run, they listen to a relay."""
        request, model = each.request, each.model
        options = request.options(model)
        each.is_plain = each.is_plain or self._abilities.refuses(model, options)
        bound = request.bind(model, {} if each.is_plain else options, self._settings.input_tokens)
        messages = request.messages if each.is_plain else request.marked_for_caching(model)
        config: RunnableConfig = {"callbacks": [_Deadline(each.attempts)]}
        callbacks = ensure_config().get("callbacks")
        if not getattr(callbacks, "handlers", callbacks):
            return bound, messages, config
        each.relay = Relay.of(model, bound, config, request)
        return each.relay, messages, None

    def _pause(self, each: _Try, error: Exception) -> float:
        """How long to wait after `error`. Sets `_failure` if this model has had its last try."""
        explained = each.attempts.explain(error)
        if unfinished := answers.carried_by(error):
            self._count(each, unfinished)
            explained = ModelError(answers.UNFINISHED[answers.finish_reason(unfinished)])
        self._metrics.model_errors.labels(each.request.purpose).inc()
        log.info("%s call failed: %s", each.request.purpose, explained)
        if not each.has_streamed and _asks_less(each, error):
            return 0
        pause = None if each.has_streamed else each.attempts.pause_after(error)
        if pause is None:
            self._failure = explained
        return pause or 0

    def _accept(self, each: _Try, relayed: AIMessage) -> AIMessage:
        given = each.relay.withheld or relayed if each.relay else relayed
        self._count(each, given)
        if each.is_plain:
            self._abilities.note_refusal(each.model, each.request.options(each.model))
        self._abilities.note_tool_use(each.model, each.tool_use)
        # Some clients take a stream that closes early for a whole one.
        said = answers.given_reason(given)
        if said == "error" or (not said and provider_of(each.model).always_says_why_it_ended):
            raise BrokenOffError
        if each.request.required_tool and not answers.calls_tools(given):
            self.discarded.append(given)
            raise _ToolIgnoredError
        answer, reason = answers.answer_alone(given), answers.finish_reason(given)
        is_empty = not (answer.text.strip() or answers.calls_tools(answer))
        # A user can be shown part of a reply, and be told so. Memory must never keep part of a summary or a fact.
        if reason != "stop" and (is_empty or each.request.purpose == "background"):
            raise ModelError(answers.UNFINISHED[reason])
        if is_empty:
            raise ModelError("the model's answer was empty")
        # Some providers sign their thoughts, and want those blocks back with the results of the tools.
        return given if given.tool_calls and isinstance(given.content, list) else answer

    def _count(self, each: _Try, answer: AIMessage) -> None:
        name, usage = name_of(each.model), answers.usage_of([answer])
        self.answered_by = name
        for direction in ("input", "output", "cached"):
            if (tokens := usage.get(f"{direction}_tokens")) is not None:
                self._metrics.model_tokens.labels(each.request.purpose, direction, name).inc(tokens)
        if self._on_usage:
            read = usage.get("input_tokens") or _estimate(each.request.messages)
            written = usage.get("output_tokens") or _estimate([answer])
            self._on_usage(Usage(name, read, written, usage.get("cached_tokens", 0)))


def _asks_less(each: _Try, error: Exception) -> bool:
    """Take out of the next try what `error` may be about, if anything. Many servers know only a protocol's basics."""
    relied_on = each.request.relies_on
    if relied_on and (isinstance(error, _ToolIgnoredError) or is_about_tools(error)):
        each.tool_use = ToolUse(relied_on - 1)
    elif is_refused_request(error) and not each.is_plain and each.request.options(each.model):
        each.is_plain = True
    elif is_refused_request(error) and relied_on:
        each.tool_use = ToolUse.NONE
    else:
        return False
    return True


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
