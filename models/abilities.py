"""What a model can do: by what its client says of itself, and by what its server has refused lately."""

import time
from collections.abc import Collection
from enum import IntEnum

from langchain_core.language_models import BaseChatModel

from akira.models.providers import provider_of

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
