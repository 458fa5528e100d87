"""The model clients of one manager, shared by all its conversations."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, TypeVar

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage
from langchain_core.tools import BaseTool
from pydantic import BaseModel

from akira.models.calls import Call, OnUsage, Plan
from akira.models.embeddings import open_embedder
from akira.models.providers import MISTRAL, default_model, open_chat_model, provider_of
from akira.models.requests import OUTPUT_TOKENS, Abilities, Request
from akira.state.errors import ModelError
from akira.state.inputs import every_string, storable
from akira.state.metrics import Metrics
from akira.state.settings import Settings

Schema = TypeVar("Schema", bound=BaseModel)
NAMED_CLIENTS = 32


class Models:
    def __init__(self, settings: Settings, redact: Callable[[str], str], metrics: Metrics) -> None:
        self._settings = settings
        self._redact = redact
        self._metrics = metrics
        self.abilities = Abilities()
        opened = partial(open_chat_model, timeout=settings.model_timeout)
        self.chat = opened("model", default_model() if settings.model is None else settings.model)
        self.fallback = opened("fallback_model", settings.fallback_model)
        own = settings.summary_model
        self.background = self.chat if own is None else opened("summary_model", own)
        self.embedder = open_embedder(
            settings.embeddings, chat_is_mistral=provider_of(self.chat) is MISTRAL, timeout=settings.model_timeout
        )
        self.named: Callable[[str], BaseChatModel | None] = lru_cache(NAMED_CLIENTS)(partial(opened, "model"))
        """The one client for a `provider:name` that a hub, group or session has chosen."""

    def reply(self, model: BaseChatModel, messages: Sequence[BaseMessage], tools: Sequence[BaseTool] = ()) -> Call:
        """A call to `model`, and then to the fallback."""
        return self.planned_reply(model, lambda *_: Request(purpose="reply", messages=messages, tools=tools))

    def planned_reply(self, model: BaseChatModel, plan: Plan) -> Call:
        """The same, where the request depends on what the model that gets it can do."""
        models = [model, self.fallback] if self.fallback else [model]
        return Call(models, plan, self._settings, self._metrics, self.abilities)

    def extract(
        self,
        schema: type[Schema],
        instructions: str,
        data: str,
        *,
        max_tokens: int = OUTPUT_TOKENS,
        on_usage: OnUsage | None = None,
    ) -> Schema:
        """Redacted, validated output from the background model. Unfinished or invalid output raises ModelError.

        `on_usage` hears the model's name and tokens for each answer that arrives, also one that is then rejected.
        """
        # Every model can be asked for JSON. Tool calling, LangChain's default way, is missing from many small ones.
        instructions += f"\n\nAnswer with one JSON object, and nothing else, of this type:\n{sketch(schema)}"
        messages = [SystemMessage(instructions), HumanMessage(data)]
        request = Request(
            purpose="background", messages=messages, cache_key=instructions, schema=schema, max_tokens=max_tokens
        )
        models = [self.background] if self.background else []
        text = Call(models, lambda *_: request, self._settings, self._metrics, self.abilities, on_usage).run().text
        try:
            found, _ = json.JSONDecoder().raw_decode(text, text.index("{"))
            # Where every field has a default, a gateway's `{"error": ...}` would validate as "nothing to note".
            if not found or found.keys() & schema.model_fields.keys():
                return schema.model_validate(every_string(found, self._clean))
        except (ValueError, RecursionError):
            pass
        self._metrics.model_errors.labels("background").inc()
        raise ModelError(f"the model's answer was not a valid {schema.__name__}")

    def _clean(self, text: str) -> str:
        return self._redact(storable(text)).strip()


class Terse(BaseModel):
    """A model whose JSON schema has no titles, defaults or descriptions. It is sent, and paid for, with every call."""

    @classmethod
    def model_json_schema(cls, *args: Any, **kwargs: Any) -> dict[str, Any]:
        schema = super().model_json_schema(*args, **kwargs)
        return _bare(schema, schema.pop("$defs", {}))


def sketch(model: type[BaseModel]) -> str:
    """The model as a TypeScript type, which takes a third of the tokens of its JSON schema."""
    schema = model.model_json_schema()
    return _type_of(_bare(schema, schema.pop("$defs", {})))


def _type_of(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return "|".join(f'"{value}"' for value in schema["enum"])
    if "anyOf" in schema:
        return "|".join(map(_type_of, schema["anyOf"]))
    if "items" in schema:
        return f"{_type_of(schema['items'])}[]"
    if "properties" in schema:
        return "{" + ", ".join(f'"{name}": {_type_of(each)}' for name, each in schema["properties"].items()) + "}"
    return str(schema.get("type", "any"))


def _bare(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in schema:
        return _bare(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    bare = {name: value for name, value in schema.items() if name not in ("title", "default", "description")}
    if "items" in bare:
        bare["items"] = _bare(bare["items"], definitions)
    if "properties" in bare:
        bare["properties"] = {name: _bare(value, definitions) for name, value in bare["properties"].items()}
    return bare
