"""The caches that hold users' words. They are emptied together, so that removed text stays in none."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

_clearers: list[Callable[[], None]] = []


def of_text(size: int) -> Callable[[F], F]:
    """Use it in place of `lru_cache` wherever an argument may come from a user."""

    def cached(function: F) -> F:
        wrapped = lru_cache(size)(function)
        _clearers.append(wrapped.cache_clear)
        return cast(F, wrapped)

    return cached


def empty() -> None:
    for clear in _clearers:
        clear()
