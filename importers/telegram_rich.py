"""The text of a Telegram rich message: a tree of headings, paragraphs, lists, tables and captions.

An export and the Bot API give the same tree, with a few fields under other names.
"""

from collections.abc import Iterator
from typing import Any

# In reading order. Blocks are walked by their fields and not by their type, so that a new type keeps its text.
_PARTS = (
    "title",
    "author",
    "summary",
    "text",
    "source",
    "expression",
    "description",
    "block",
    "blocks",
    "items",
    "rows",
    "articles",
    "caption",
    "credit",
)
_INLINE = ("text", "source", "expression", "alternative_text")
"""A formula and a custom emoji have one of the others in place of text."""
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
        case {"cells": [list(), *_] as rows}:
            yield from _lines([{"cells": row} for row in rows])
            yield _inline(node.get("caption"))
        case {"cells": list(cells)}:
            yield " | ".join(map(_inline, cells))
        case {"task_state": str(state)}:
            yield _TASKS.get(state, "- ") + "\n".join(_parts(node))
        case {"label": str(label), "blocks": list(blocks)}:
            task = ("checked" if node.get("is_checked") else "unchecked") if node.get("has_checkbox") else ""
            yield _TASKS.get(task, f"{label} ") + "\n".join(_lines(blocks))
        case dict():
            yield from _parts(node)


def _parts(node: dict[str, Any]) -> Iterator[str]:
    for name in _PARTS:
        if name in node:
            yield from [_inline(node[name])] if name in ("text", "summary", "credit") else _lines(node[name])


def _inline(node: Any) -> str:
    """Formatting nests: bold inside a link inside a sequence."""
    if isinstance(node, list):
        return "".join(map(_inline, node))
    if isinstance(node, dict):
        return _inline(next((node[name] for name in _INLINE if name in node), None))
    return node if isinstance(node, str) else ""
