"""Field types that the JSON formats share. They take what programs commonly write in place of the exact type."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from akira.importers import limits
from akira.state.errors import InputError, naming_the_field
from akira.state.inputs import YEARS, Id, Name, Optionally, storable

M = TypeVar("M", bound=BaseModel)

# As a Unix time, 20240315 would quietly be a day in 1970.
_TOO_FEW_DIGITS = re.compile(r"-?\d{1,8}(\.\d*)?")


def _number_as_text(value: Any) -> Any:
    is_whole = type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53)
    return str(int(value)) if is_whole else value


def _no_small_number(value: Any) -> Any:
    if _TOO_FEW_DIGITS.fullmatch(str(value)[:40]):
        raise ValueError("must be an ISO 8601 time, such as 2025-03-15T21:05:00+01:00, or a Unix time")
    return value


def _in_range(moment: datetime) -> datetime:
    if moment.year not in YEARS:
        raise ValueError(f"the year must be from {YEARS[0]} to {YEARS[-1]}")
    return moment


AnyId = Annotated[Id | None, BeforeValidator(_number_as_text), Optionally]
LongText = Annotated[str, Field(strict=True, max_length=limits.MAX_LINE), BeforeValidator(storable)]
AnyName = Annotated[Name | None, Optionally]
Time = Annotated[datetime, BeforeValidator(_no_small_number), AfterValidator(_in_range)]


def parse(model: type[M], value: Any) -> M:
    """A null counts as a missing field."""
    if not isinstance(value, dict):
        raise InputError("must be a JSON object")
    with naming_the_field():
        return model.model_validate({key: item for key, item in value.items() if item is not None})


def in_utc(moment: datetime, zone: ZoneInfo) -> datetime:
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
