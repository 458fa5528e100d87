"""What Akira asks of a model, in each provider's own terms."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Literal

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, SystemMessage
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from pydantic import BaseModel

from akira.models.abilities import ToolUse
from akira.models.providers import ANTHROPIC, GEMINI, MISTRAL, OLLAMA, OPENAI, name_of, provider_of

Bound = Runnable[LanguageModelInput, AIMessage]

OUTPUT_TOKENS = 4096
"""The default bound on a background answer, and the room that Ollama's context keeps for any answer."""
REASONING_TOKENS = 8192
"""OpenAI and Gemini count a model's hidden reasoning against the bound, so theirs is higher by this much."""

_CACHES_AT_BREAKPOINTS = re.compile(r"gpt-(?:5\.[6-9]|[6-9])")
_REASONS_OR_CALLS_TOOLS = ("gpt-5.6-luna", "gpt-5.6-terra")
"""On the chat completions API these refuse tools unless their reasoning is off."""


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
        if provider_of(model) == OLLAMA:
            # Ollama silently drops the start of a prompt that overflows its context, which by default is 4,096 tokens.
            sizes = {"num_ctx": getattr(model, "num_ctx", None) or input_tokens + OUTPUT_TOKENS}
            model = model.model_copy(update=sizes | ({"num_predict": self.max_tokens} if self.max_tokens else {}))
        elif provider_of(model) == OPENAI:
            model = _for_openai(model, has_tools=bool(self.tools))
        choice: dict[str, Any] = {"tool_choice": self.required_tool} if self.required_tool else {}
        bound = model.bind_tools(self.tools, **choice) if self.tools else model
        return bound.bind(**options) if options else bound

    def options(self, model: BaseChatModel) -> dict[str, Any]:
        """The arguments that improve a call, and that a server may refuse without the call being lost."""
        provider, options = provider_of(model), dict[str, Any]()
        if self.cache_key and provider in (MISTRAL, OPENAI) and not _has_own_cache_key(model):
            options["prompt_cache_key"] = sha256(self.cache_key.encode()).hexdigest()[:32]
        if self.max_tokens and provider in (MISTRAL, OPENAI, GEMINI):
            bound = self.max_tokens + (0 if provider == MISTRAL else REASONING_TOKENS)
            options["max_output_tokens" if provider == GEMINI else "max_tokens"] = bound
        return options | (_enforcing(self.schema, provider) if self.schema else {})

    def marked_for_caching(self, model: BaseChatModel) -> Sequence[BaseMessage]:
        """The messages, with the end of the stable text marked for the providers that cache only up to a mark."""
        first, *others = self.messages
        mark = _cache_mark(model) if self.cache_key and isinstance(first, SystemMessage) else None
        return [SystemMessage([{"type": "text", "text": first.text, **mark}]), *others] if mark else self.messages


def _cache_mark(model: BaseChatModel) -> dict[str, Any] | None:
    if provider_of(model) == ANTHROPIC:
        return {"cache_control": {"type": "ephemeral"}}
    if provider_of(model) == OPENAI and _CACHES_AT_BREAKPOINTS.match(name_of(model)):
        return {"prompt_cache_breakpoint": {"mode": "explicit"}}
    return None


def _for_openai(model: Any, *, has_tools: bool) -> BaseChatModel:
    """A copy that can call tools, and whose prompts OpenAI does not keep. What the operator has set stands."""
    uses_responses = model._use_responses_api({"tools": [{"type": "function"}] * has_tools})
    changes: dict[str, Any] = {}
    if has_tools and not uses_responses and name_of(model).startswith(_REASONS_OR_CALLS_TOOLS):
        uses_responses = model.reasoning_effort not in (None, "none")
        changes = {"use_responses_api": True} if uses_responses else {"reasoning_effort": "none"}
    if uses_responses and model.store is None and not model.use_previous_response_id:
        # The Responses API keeps a prompt for 30 days by default. Without that, thoughts must travel encrypted.
        changes["store"] = False
        if (model.profile or {}).get("reasoning_output", True):
            changes["include"] = sorted({*(model.include or ()), "reasoning.encrypted_content"})
    fitted: BaseChatModel = model.model_copy(update=changes) if changes else model
    return fitted


def _has_own_cache_key(model: BaseChatModel) -> bool:
    return "prompt_cache_key" in getattr(model, "model_kwargs", {})


def _enforcing(schema: type[BaseModel], provider: str | None) -> dict[str, Any]:
    shape = schema.model_json_schema()
    if provider == OLLAMA:
        return {"format": shape}
    if provider == GEMINI:
        return {"response_mime_type": "application/json", "response_json_schema": shape}
    if provider == OPENAI:
        from openai import pydantic_function_tool

        # OpenAI enforces only a "strict" schema, in which every field is required.
        shape = dict(pydantic_function_tool(schema)["function"]["parameters"])
    if provider in (MISTRAL, OPENAI):
        named = {"name": schema.__name__, "schema": shape, "strict": provider == OPENAI}
        return {"response_format": {"type": "json_schema", "json_schema": named}}
    return {}
