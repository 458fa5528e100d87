"""Reading a JSON or YAML file as a tree of text, within limits."""

import json
import re
from collections.abc import Mapping
from datetime import date
from typing import Any, NoReturn, TypeAlias

import yaml

from akira.state.errors import InputError
from akira.state.inputs import encoding_of, storable

# Values stay as they were written: YAML would make false of Norway's "NO", and 1.1 of version "1.10".
Tree: TypeAlias = "str | list[Tree] | dict[str, Tree] | None"

MAX_DEPTH = 20
MAX_VALUES = 1_000_000
SPARE_VALUES = 20_000
MAX_CHARACTERS = 40_000_000

_YAML_NULLS = ("", "~", "null", "Null", "NULL")
_YAML_MERGE = "<<"
_CAUSES = {
    "^```": "remove the Markdown fence",
    r"^\s*(//|/\*)": "remove the comment",
    "\u00a0": "replace the no-break space with a plain one",
    "[“”]": "use straight quotation marks",
}
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")


class _Pairs(list[tuple[Any, Any]]):
    """A mapping before its keys are checked for repeats."""


def refuse(place: str, reason: str) -> NoReturn:
    raise InputError(f"{place or 'the top level'}: {reason}")


def below(place: str, step: str | int) -> str:
    """The place of a mapping's key or a list's item, as in `clients[2].name`."""
    if isinstance(step, int):
        return f"{place}[{step}]"
    return f"{place}.{_CONTROL.sub(' ', step[:60])}".removeprefix(".")


def read(content: bytes, *, is_json: bool) -> Tree:
    text = _decoded(content)
    if not text.strip():
        return None
    data = _from_json(text) if is_json else _from_yaml(text)
    # Only aliases can give a file more values than characters.
    return _Budget(min(len(text) + SPARE_VALUES, MAX_VALUES)).tree(data, "", 0)


def checked(data: object) -> Tree:
    """Python data as a tree."""
    return _Budget(MAX_VALUES).tree(data, "", 0)


class _Budget:
    """Counts as it copies, so that an alias costs what it expands to."""

    def __init__(self, most_values: int) -> None:
        self.most_values = most_values
        self.values = self.characters = 0

    def tree(self, data: object, place: str, depth: int) -> Tree:
        self.values += 1
        self.characters += len(data) if isinstance(data, str) else 0
        if depth > MAX_DEPTH:
            refuse(place, f"is nested more than {MAX_DEPTH} deep, or contains itself")
        if self.values > self.most_values or self.characters > MAX_CHARACTERS:
            refuse(place, f"too much by this point, with aliases expanded; the limit is {self.most_values:,} values")
        if isinstance(data, _Pairs | Mapping):
            return self._mapping(data if isinstance(data, _Pairs) else _Pairs(data.items()), place, depth)
        if isinstance(data, list | tuple):
            return [self.tree(item, below(place, index), depth + 1) for index, item in enumerate(data)]
        if not isinstance(data, str | int | float | date | None):
            refuse(place, f"must be text, a number, a date, a list or a mapping, not {type(data).__name__}")
        return None if data is None else storable(str(data).lower() if isinstance(data, bool) else str(data)).strip()

    def _mapping(self, pairs: _Pairs, place: str, depth: int) -> Tree:
        own: dict[str, Tree] = {}
        merged: dict[str, Tree] = {}
        for raw_key, value in pairs:
            key = self.tree(raw_key, place, depth)
            if not isinstance(key, str) or not key:
                refuse(place, "has a key that is empty or not text")
            if key in own:
                refuse(below(place, key), "is given twice")
            tree = self.tree(value, below(place, key), depth + 1)
            if key != _YAML_MERGE:
                own[key] = tree
                continue
            for source in tree if isinstance(tree, list) else [tree]:
                merged = source | merged if isinstance(source, dict) else refuse(place, "can merge only mappings")
        return merged | own


def _decoded(content: bytes) -> str:
    try:
        return content.decode(encoding_of(content))
    except UnicodeDecodeError as error:
        refuse(f"line {content.count(10, 0, error.start) + 1}", "is not UTF-8; save the file in that encoding")


def _from_json(text: str) -> object:
    try:
        return json.loads(text, object_pairs_hook=_Pairs, parse_int=str, parse_float=str, parse_constant=str)
    except json.JSONDecodeError as error:
        is_trailing = text[: error.pos].rstrip().endswith(",") and text[error.pos : error.pos + 1] in "]}"
        cause = "remove the comma before this" if is_trailing else _cause(text, error.lineno) or error.msg
        refuse(f"line {error.lineno}, column {error.colno}", f"not valid JSON: {cause}")
    except RecursionError:
        refuse("", f"is nested more than {MAX_DEPTH} deep")


def _from_yaml(text: str) -> object:
    try:
        documents = _built(yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)))
    except yaml.MarkedYAMLError as error:
        marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
        causes = [(mark, cause) for mark in marks if (cause := _cause(text, mark.line + 1))]
        mark, cause = causes[0] if causes else (marks[0], error.problem or "")
        if text[mark.index : mark.index + 1] == "\t":
            cause = "indent with spaces, not tabs"
        refuse(_at(mark), f"not valid YAML: {cause}")
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0)) + 1
        refuse(f"line {line}", "not valid YAML: it holds a control character")
    documents = [document for document in documents if document is not None]
    return documents[0] if len(documents) == 1 else documents


def _built(events: Any) -> list[Any]:
    """The documents of a stream of events. No tag builds an object, and nesting is refused before it is followed."""
    stack: list[tuple[list[Any], str | None]] = [([], None)]
    anchors: dict[str | None, Any] = {}
    for event in events:
        value: Any
        if isinstance(event, yaml.CollectionStartEvent):
            if len(stack) > MAX_DEPTH:
                refuse(_at(event.start_mark), f"is nested more than {MAX_DEPTH} deep")
            stack.append(([], event.anchor))
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            items, anchor = stack.pop()
            is_mapping = isinstance(event, yaml.MappingEndEvent)
            value = anchors[anchor] = _Pairs(zip(items[::2], items[1::2], strict=True)) if is_mapping else items
        elif isinstance(event, yaml.ScalarEvent):
            value = anchors[event.anchor] = None if event.value in _YAML_NULLS and not event.style else event.value
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                refuse(_at(event.start_mark), "this alias has no finished anchor before it")
            value = anchors[event.anchor]
        else:
            continue
        stack[-1][0].append(value)
    return stack[0][0]


def _cause(text: str, number: int) -> str | None:
    """What is hard to see on a line that failed to parse, and which parsers do not name."""
    line = "".join(text.split("\n")[number - 1 : number])
    return next((cause for sign, cause in _CAUSES.items() if re.search(sign, line)), None)


def _at(mark: Any) -> str:
    return f"line {mark.line + 1}, column {mark.column + 1}" if mark else ""
