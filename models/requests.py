"""What a model can do, and what Akira asks of it in its provider's terms."""

import re
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from hashlib import sha256
from typing import Any, Literal

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, SystemMessage
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from pydantic import BaseModel

from akira.models.providers import Fitting, name_of, provider_of

REMEMBERED_FOR = 3600
"""Seconds. One odd request can be refused too, so a server's tool calling is tried again after this long."""


class ToolUse(IntEnum):
    """How far a model can be relied on to call a tool."""

    NONE = 0
    OPTIONAL = 1
    """It can call tools, and only it decides when."""
    ON_DEMAND = 2
    """It also calls the tool that `tool_choice` names."""


def declared_tool_use(model: BaseChatModel) -> ToolUse:
    """What the client and its LangChain profile say."""
    profile, provider = model.profile or {}, provider_of(model)
    has_no_binding = type(model).bind_tools is BaseChatModel.bind_tools
    if has_no_binding or not provider.calls_tools or not profile.get("tool_calling", True):
        return ToolUse.NONE
    return ToolUse.ON_DEMAND if provider.obeys_tool_choice and profile.get("tool_choice", True) else ToolUse.OPTIONAL


class Abilities:
    """What one manager has learnt of its models' servers. A client is known by its `id`."""

    def __init__(self) -> None:
        self._refused_options: set[tuple[int, frozenset[str]]] = set()
        self._tool_use: dict[int, tuple[ToolUse, float]] = {}

    def tool_use(self, model: BaseChatModel) -> ToolUse:
        found, until = self._tool_use.get(id(model), (ToolUse.NONE, 0))
        declared = declared_tool_use(model)
        return min(found, declared) if time.monotonic() < until else declared

    def note_tool_use(self, model: BaseChatModel, found: ToolUse) -> None:
        if found < self.tool_use(model):
            self._tool_use[id(model)] = found, time.monotonic() + REMEMBERED_FOR

    def refuses(self, model: BaseChatModel, options: Collection[str]) -> bool:
        return (id(model), frozenset(options)) in self._refused_options

    def note_refusal(self, model: BaseChatModel, options: Collection[str]) -> None:
        self._refused_options.add((id(model), frozenset(options)))


Bound = Runnable[LanguageModelInput, AIMessage]

OUTPUT_TOKENS = 4096
"""The default bound on a background answer, and the room that Ollama's context keeps for any answer."""
REASONING_TOKENS = 8192
"""OpenAI and Gemini count a model's hidden reasoning against the bound, so theirs is higher by this much."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    purpose: Literal["reply", "background"]
    messages: Sequence[BaseMessage]
    tools: Sequence[BaseTool] = ()
    required_tool: str | None = None
    """The name of the tool that the model must call."""
    relies_on: ToolUse = ToolUse.NONE
    """What the request takes for granted. A model that turns out to have less is sent another one."""
    cache_key: str | None = None
    """The same for calls whose prompts begin alike. Only its hash is sent."""
    schema: type[BaseModel] | None = None
    max_tokens: int | None = None

    def bind(self, model: BaseChatModel, options: dict[str, Any], input_tokens: int) -> Bound:
        """`input_tokens` is the most that any request of this manager holds."""
        fitting = Fitting(bool(self.tools), input_tokens + OUTPUT_TOKENS, self.max_tokens)
        if changes := provider_of(model).fit(model, fitting):
            model = model.model_copy(update=changes)
        choice: dict[str, Any] = {"tool_choice": self.required_tool} if self.required_tool else {}
        bound = model.bind_tools(self.tools, **choice) if self.tools else model
        return bound.bind(**options) if options else bound

    def options(self, model: BaseChatModel) -> dict[str, Any]:
        """The arguments that improve a call, and that a server may refuse without the call being lost."""
        provider, options = provider_of(model), dict[str, Any]()
        if self.cache_key and provider.takes_cache_key and "prompt_cache_key" not in getattr(model, "model_kwargs", {}):
            options["prompt_cache_key"] = sha256(self.cache_key.encode()).hexdigest()[:32]
        if self.max_tokens and provider.output_limit:
            options[provider.output_limit] = self.max_tokens + REASONING_TOKENS * provider.reasons_within_limit
        if self.schema and provider.schema_options is not None:
            shape = {"title": self.schema.__name__, **self.schema.model_json_schema()}
            chain: Any = model.with_structured_output(shape, method="json_schema", **provider.schema_options)
            # Only its first step is used. Its parser would drop the answer's cost, and the reason why it ended.
            options |= {name: value for name, value in chain.first.kwargs.items() if not name.startswith("ls_")}
        return options

    def marked_for_caching(self, model: BaseChatModel) -> Sequence[BaseMessage]:
        """The messages, with the end of the stable text marked for the providers that cache only up to a mark."""
        first, *others = self.messages
        pattern, mark = provider_of(model).cache_mark or ("", {})
        if not (mark and self.cache_key and isinstance(first, SystemMessage) and re.match(pattern, name_of(model))):
            return self.messages
        return [SystemMessage([{"type": "text", "text": first.text, **mark}]), *others]
