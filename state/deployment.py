"""Reads `akira.toml`, and says on which of its lines a fault is."""

import tomllib
from collections.abc import Collection, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn

from akira.state.errors import InputError
from akira.state.inputs import encoding_of

FILE = "akira.toml"
MOST_BYTES = 200_000
Place = Sequence[str | int]


class Deployment:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with path.open("rb") as file:
                raw = file.read(MOST_BYTES + 1)
            if len(raw) > MOST_BYTES:
                raise InputError(f"{path}: is over {MOST_BYTES:,} bytes")
            self._lines = raw.decode(encoding_of(raw, "cp1252")).removeprefix("\ufeff").splitlines(keepends=False)
            tables = tomllib.loads("\n".join(self._lines))
        except OSError as error:
            raise InputError(f"{path}: cannot be read: {error.strerror}") from None
        except UnicodeError:
            raise InputError(f"{path}: save it as UTF-8") from None
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{path}: is not valid TOML: {error}{self._hint(str(error))}") from None
        self.refuse_unknown((), tables, ["hubs"])
        self.hubs: dict[str, Any] = tables.get("hubs", {})
        if not isinstance(self.hubs, dict):
            self.refuse(["hubs"], "write a table for each hub, such as [hubs.shop]")

    def refuse(self, place: Place, reason: str) -> NoReturn:
        raise InputError(f"{self.path}, line {self._line_of(place)}: {'.'.join(map(str, place))}: {reason}")

    def refuse_unknown(self, place: Place, given: Collection[str], known: Collection[str]) -> None:
        for key in (key for key in given if key not in known):
            near = get_close_matches(key.lower(), known, n=1)
            self.refuse([*place, key], f"no such key{f'; did you mean {near[0]}?' if near else ''}")

    def _line_of(self, place: Place) -> int:
        """The parser keeps no positions, so this looks for the statement with which `place` first exists."""
        start, best, deepest = 1, 1, 0
        for end in range(1, len(self._lines) + 1):
            with suppress(tomllib.TOMLDecodeError):
                depth = _depth(tomllib.loads("\n".join(self._lines[:end])), place)
                if depth > deepest:
                    best, deepest = start, depth
                if depth == len(place):
                    break
                start = end + 1
        return best

    def _hint(self, error: str) -> str:
        number = error.rpartition("line ")[2].partition(",")[0]
        line = self._lines[int(number) - 1] if number.isdecimal() else ""
        signs = {"“": "use straight quotation marks", "‘": "use straight quotation marks", "\\": "write / in a path"}
        signs |= {"\u00a0": "replace the no-break space with a plain one", "```": "remove the Markdown fence"}
        return next((f"; {advice}" for sign, advice in signs.items() if sign in line), "")


def _depth(tables: Any, place: Place) -> int:
    for depth, step in enumerate(place):
        try:
            tables = tables[step]
        except (LookupError, TypeError):
            return depth
    return len(place)
