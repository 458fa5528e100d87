"""What Akira asks of a model besides the messages, in each provider's own terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Literal

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from pydantic import BaseModel

from akira.models.providers import GEMINI, MISTRAL, OLLAMA, OPENAI, provider_of

Bound = Runnable[LanguageModelInput, AIMessage]

OUTPUT_TOKENS = 4096
"""The default bound on a background answer, and the room that Ollama's context keeps for any answer."""
REASONING_TOKENS = 8192
"""OpenAI and Gemini count a model's hidden reasoning against the bound, so theirs is higher by this much."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    purpose: Literal["reply", "background"]
    tools: Sequence[BaseTool] = ()
    cache_key: str | None = None
    """The same for calls whose prompts begin alike. Only its hash is sent."""
    schema: type[BaseModel] | None = None
    max_tokens: int | None = None

    def bind(self, model: BaseChatModel, options: dict[str, Any], prompt_tokens: int) -> Bound:
        if provider_of(model) == OLLAMA:
            # Ollama silently drops the start of a prompt that overflows its context, which by default is 4,096 tokens.
            sizes = {"num_ctx": getattr(model, "num_ctx", None) or prompt_tokens + OUTPUT_TOKENS}
            model = model.model_copy(update=sizes | ({"num_predict": self.max_tokens} if self.max_tokens else {}))
        bound = model.bind_tools(self.tools) if self.tools else model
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
