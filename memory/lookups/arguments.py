"""What a model may pass to the memory tools. None of it can name another conversation."""

from datetime import date
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from akira.state.inputs import every_string, storable

MOST_QUERIES = 5
LAST_PAGE = 50

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
Day = Annotated[date, BeforeValidator(lambda given: str(given)[: len("2026-03-06")])]
Number = Annotated[int, BeforeValidator(lambda given: str(given).removeprefix("#")), Field(ge=1, lt=2**31)]


class _Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    since: Day | None = None
    until: Day | None = None

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> Any:
        """Many models fill in every argument, with an empty value for those that they do not mean."""
        return every_string({name: value for name, value in given.items() if value not in (None, "", 0)}, storable)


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
