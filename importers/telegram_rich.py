"""The text of a Telegram rich message: a tree of headings, paragraphs, lists, tables and captions."""

from collections.abc import Iterator
from typing import Any

# In reading order. Blocks are walked by their fields and not by their type, so that a new type keeps its text.
_PARTS = (
    "title",
    "author",
    "text",
    "source",
    "description",
    "block",
    "blocks",
    "items",
    "rows",
    "articles",
    "caption",
    "credit",
)
_TASKS = {"checked": "- [x] ", "unchecked": "- [ ] "}


def rich_text(message: Any) -> str:
    return "\n".join(line for line in _lines(message) if line.strip())


def _lines(node: Any) -> Iterator[str]:
    match node:
        case str():
            yield node
        case list():
            for child in node:
                yield from _lines(child)
        case {"type": "thinking"}:  # a bot's reasoning, which is never stored
            return
        case {"cells": list(cells)}:
            yield " | ".join(map(_inline, cells))
        case {"task_state": str(state)}:
            yield _TASKS.get(state, "- ") + "\n".join(_parts(node))
        case dict():
            yield from _parts(node)


def _parts(node: dict[str, Any]) -> Iterator[str]:
    for name in _PARTS:
        if name in node:
            yield from [_inline(node[name])] if name == "text" else _lines(node[name])


def _inline(node: Any) -> str:
    """Formatting nests: bold inside a link inside a sequence. A formula has a `source` in place of text."""
    if isinstance(node, list):
        return "".join(map(_inline, node))
    if isinstance(node, dict):
        return _inline(node.get("text", node.get("source")))
    return node if isinstance(node, str) else ""
