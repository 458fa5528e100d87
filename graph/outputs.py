"""Keeps hidden state out of a run's results, and in its `updates` stream, where Studio looks for it.

LangGraph has one option, `output_keys`, for both: a server sets it, and `stream` by itself does not.
"""

from collections.abc import Callable
from typing import Any

from langchain_core.messages import AIMessage

from akira.state.graph import Output

SHOWN = list(Output.__annotations__)
INVOKING = ["updates", "values"]
"""The modes that `invoke` streams. It shows no updates, so its own keys will do."""


class OutputFilter:
    def __init__(self, options: dict[str, Any]) -> None:
        self.options = options
        self._narrowing = False
        keys, modes = options.get("output_keys"), options.get("stream_mode") or "updates"
        if keys is None or (keys == SHOWN and modes != INVOKING):
            self._narrowing = not isinstance(modes, str)
            self.options = {**options, "output_keys": SHOWN if modes == "values" else None}

    def of(self, event: Any) -> Any:
        """An event of a run that streams several modes comes tagged with its own."""
        match event if self._narrowing else None:
            case (*namespace, "values", dict() as values):
                return (*namespace, "values", _narrowed(values))
            case {"type": "values", "data": dict() as values}:
                return {**event, "data": _narrowed(values)}
        return event


def _narrowed(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key in SHOWN or key.startswith("__")}


def with_whole_replies(value: Any, whole: Callable[[str, str], str]) -> Any:
    """An event with each reply as it is to be sent, where the state has it as it is stored."""
    if isinstance(value, AIMessage) and value.id and isinstance(value.content, str):
        text = whole(value.id, value.content)
        return value if text == value.content else value.model_copy(update={"content": text})
    if type(value) is dict:
        return {key: with_whole_replies(item, whole) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(with_whole_replies(item, whole) for item in value)
    return value
