"""Walks a JSON document of any size, holding no more of it than the value in hand."""

from collections.abc import Iterator
from typing import Any

import ijson

from akira.importers import limits
from akira.importers.source import CHUNK, Source
from akira.state.errors import InputError

TOO_DEEP = f"the JSON is nested deeper than the limit of {limits.MAX_NESTING} levels"
_STEP = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


class JsonStream:
    """Always stands at one value, which the caller enters (`members`, `items`), takes (`value`) or passes (`skip`)."""

    def __init__(self, source: Source) -> None:
        self._chunks = source.chunks()
        self._in_hand = 0
        self._line = 1
        self._events = self._parse()
        self._event, self._scalar = next(self._events)

    @property
    def at_scalar(self) -> bool:
        return self._event not in _STEP

    @property
    def at_array(self) -> bool:
        return bool(self._event == "start_array")

    def members(self) -> Iterator[str]:
        """Stands at each member of this object in turn. Anything but an object has none."""
        if self._event != "start_map":
            self.skip()
            return
        while self._advance() != "end_map":
            key = self._scalar
            self._advance()
            yield key

    def items(self) -> Iterator[int]:
        """Stands at each item of this array in turn, counting from 1. Anything but an array has none."""
        if not self.at_array:
            self.skip()
            return
        number = 0
        while self._advance() != "end_array":
            yield (number := number + 1)

    def value(self) -> Any:
        if self.at_scalar:
            return self._scalar
        builder = ijson.ObjectBuilder()
        for event, scalar in self._through():
            builder.event(event, scalar)
        return builder.value

    def skip(self) -> None:
        for _ in self._through():
            self._in_hand = 0

    def finish(self) -> None:
        """Checks that nothing follows the document."""
        next(self._events, None)

    def read(self, size: int) -> bytes:
        """For the parser, which first asks for nothing, to see whether it will be given bytes."""
        chunk = next(self._chunks, "") if size else ""
        self._line += chunk.count("\n")
        self._in_hand += len(chunk)
        if self._in_hand > limits.MAX_LINE + CHUNK:
            raise InputError(
                f"a value near line {self._line} is longer than the limit of {limits.MAX_LINE:,} characters"
            )
        return chunk.encode()

    def _advance(self) -> str:
        self._in_hand = 0
        self._event, self._scalar = next(self._events)
        return self._event

    def _through(self) -> Iterator[tuple[str, Any]]:
        """The events of this value."""
        yield self._event, self._scalar
        depth = _STEP.get(self._event, 0)
        while depth:
            event = next(self._events)
            if step := _STEP.get(event[0]):
                depth += step
                if depth > limits.MAX_NESTING:
                    raise InputError(TOO_DEEP)
            yield event

    def _parse(self) -> Iterator[tuple[str, Any]]:
        try:
            yield from ijson.basic_parse(self, use_float=True)
        except (ijson.JSONError, UnicodeError) as error:
            # Only the first line of the parser's report: the others quote the file.
            report = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
            reason = "a broken escape" if isinstance(error, UnicodeError) else report.partition("\n")[0].rstrip(".")
            raise InputError(f"the JSON is damaged or cut short, at or before line {self._line} ({reason})") from None
