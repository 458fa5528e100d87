"""The two tools as a model is shown them. They go with every request, so their wording is short and never changes."""

from collections.abc import Callable
from functools import partial
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool

from akira.memory.lookups.arguments import MOST_QUERIES

SEARCH, READ = NAMES = "search_memory", "read_memory"

_TAG = "akira:memory"
_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}
_DEFINITIONS: dict[str, tuple[str, dict[str, Any], list[str]]] = {
    SEARCH: (
        f"Search this chat's past and stored knowledge. Give up to {MOST_QUERIES} short keyword queries in the chat's "
        "language, with synonyms. Optional filters: who wrote it, and when (YYYY-MM-DD).",
        {"queries": {"type": "array", "items": _TEXT}, "speaker": _TEXT, "since": _TEXT, "until": _TEXT},
        ["queries"],
    ),
    READ: (
        "Read the chat in full, around a message's #number or between two days.",
        {"message": _NUMBER, "since": _TEXT, "until": _TEXT, "page": _NUMBER},
        [],
    ),
}


def tools_of(look_up: Callable[[str, dict[str, Any]], str]) -> list[BaseTool]:
    """`look_up` gets a tool's name and its arguments as the model wrote them."""
    return [our_tool(name, *definition, partial(look_up, name)) for name, definition in _DEFINITIONS.items()]


def our_tool(
    name: str, description: str, properties: dict[str, Any], required: list[str], run: Callable[[dict[str, Any]], str]
) -> BaseTool:
    return StructuredTool(
        name=name,
        description=description,
        args_schema={"type": "object", "properties": properties} | ({"required": required} if required else {}),
        func=lambda **arguments: run(arguments),
        handle_tool_error=True,
        tags=[_TAG],
    )


def is_ours(tool: object) -> bool:
    """Their results are fit for a prompt as they are. Redacting them again would take a date for a password."""
    return isinstance(tool, BaseTool) and _TAG in (tool.tags or ())
