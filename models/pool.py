"""The model clients of one manager, shared by all its conversations."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import TypeVar

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.tools import BaseTool
from pydantic import BaseModel

from akira.models.calls import Bound, Call
from akira.models.embeddings import open_embedder
from akira.models.providers import default_model, is_mistral, open_chat_model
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
        opened = partial(open_chat_model, timeout=settings.model_timeout)
        self.chat = opened("model", default_model() if settings.model is None else settings.model)
        self.fallback = opened("fallback_model", settings.fallback_model)
        own = settings.summary_model
        self.background = self.chat if own is None else opened("summary_model", own)
        self.embedder = open_embedder(
            settings.embeddings, chat_is_mistral=is_mistral(self.chat), timeout=settings.model_timeout
        )
        self.named: Callable[[str], BaseChatModel | None] = lru_cache(NAMED_CLIENTS)(partial(opened, "model"))
        """The one client for a `provider:name` that a hub, group or session has chosen."""

    def reply(self, model: BaseChatModel, tools: Sequence[BaseTool] = ()) -> Call:
        """A call to `model`, and then to the fallback."""
        models = [model, self.fallback] if self.fallback else [model]
        return self._call(models, lambda each: each.bind_tools(tools) if tools else each, "reply")

    def write(self, instructions: str, data: str) -> str:
        """Redacted text from the background model."""
        return self._clean(self._ask(instructions, data, lambda model: model))

    def extract(self, schema: type[Schema], instructions: str, data: str) -> Schema:
        """Redacted, validated output from the background model."""
        shape = schema.model_json_schema()
        enforced = {"type": "json_schema", "json_schema": {"name": schema.__name__, "schema": shape}}
        # Every model can be asked for JSON. Tool calling, LangChain's default way, is missing from many small ones.
        text = self._ask(
            f"{instructions}\n\nAnswer with one JSON object, and nothing else, that fits this schema:\n"
            + json.dumps(shape, ensure_ascii=False),
            data,
            lambda model: model.bind(response_format=enforced) if is_mistral(model) else model,
        )
        try:
            found, _ = json.JSONDecoder().raw_decode(text, text.index("{"))
            return schema.model_validate(every_string(found, self._clean))
        except (ValueError, RecursionError):
            self._metrics.model_errors.labels("background").inc()
            raise ModelError(f"the model's answer was not a valid {schema.__name__}") from None

    def _ask(self, instructions: str, data: str, bind: Callable[[BaseChatModel], Bound]) -> str:
        call = self._call([self.background] if self.background else [], bind, "background")
        return call.run([SystemMessage(instructions), HumanMessage(data)]).text

    def _call(self, models: Sequence[BaseChatModel], bind: Callable[[BaseChatModel], Bound], purpose: str) -> Call:
        return Call(models, bind, purpose, self._settings, self._metrics)

    def _clean(self, text: str) -> str:
        return self._redact(storable(text)).strip()
