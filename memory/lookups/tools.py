"""The two tools as a model is shown them, and what it may pass to them. None of that can name another conversation."""

from collections.abc import Callable
from datetime import date
from functools import partial
from typing import Annotated, Any

from langchain_core.tools import BaseTool, StructuredTool
from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from akira.state.inputs import every_string, storable

MOST_QUERIES = 5
LAST_PAGE = 50

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
Day = Annotated[date, BeforeValidator(lambda given: str(given)[: len("2026-03-06")])]
Number = Annotated[int, BeforeValidator(lambda given: str(given).removeprefix("#")), Field(ge=1, lt=2**31)]


class ToolArguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> Any:
        """Many models fill in every argument, with an empty value for those that they do not mean."""
        return every_string({name: value for name, value in given.items() if value not in (None, "", 0)}, storable)


class _Arguments(ToolArguments):
    since: Day | None = None
    until: Day | None = None


class Search(_Arguments):
    queries: Annotated[
        list[Words],
        BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
        Field(min_length=1, max_length=MOST_QUERIES, validation_alias=AliasChoices("queries", "query")),
    ]
    speaker: Words | None = None


class Read(_Arguments):
    message: Number | None = None
    page: Annotated[int, Field(ge=1, le=LAST_PAGE)] = 1

    @model_validator(mode="after")
    def _has_a_start(self) -> "Read":
        if not (self.message or self.since or self.until):
            raise ValueError("give either message, or since and until")
        return self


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
