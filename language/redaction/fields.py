"""Secrets in structured data, where the label is the key: `{"password": ...}`, `{"cardNumber": ...}`."""

import re
from collections.abc import Callable
from typing import Any

from akira.language.redaction.credentials import is_ticket
from akira.language.redaction.text import MASK, flatten, placeholder, read, words_of
from akira.language.redaction.vocabulary import vocabulary

NAMING_KEYS = ("name", "key", "field", "label")
"""A form's fields often come as `{"name": "password", "value": ...}`."""
VALUE_KEYS = ("value", "values", "text")

SHORTEST_CARD = 15

_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|[_.-]+")
_CERTAIN = {"password": "password", "passphrase": "password", "pin": "pin", "security_code": "security_code"}


def redact_fields(value: Any, key: str, redact: Callable[[str], str], may_replace: Callable[[str], bool]) -> Any:
    """JSON-like `value`, which stood under `key`, with the secrets in its keys, strings and numbers replaced."""
    if isinstance(value, dict):
        named = next((value[name] for name in NAMING_KEYS if isinstance(value.get(name), str)), key)
        return {
            redact(name): redact_fields(item, _inherited(name, named[:100], key), redact, may_replace)
            for name, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [redact_fields(item, key, redact, may_replace) for item in value]
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        redacted = redact_fields(int(value), key, redact, may_replace)
        return redacted if isinstance(redacted, str) else value
    if isinstance(value, bool) or not isinstance(value, str | int):
        return value
    redacted = _redact_value(value, _WORD_BOUNDARY.sub(" ", key[-100:]), redact, may_replace)
    return value if redacted == str(value) else redacted


def _redact_value(value: str | int, key: str, redact: Callable[[str], str], may_replace: Callable[[str], bool]) -> str:
    text, named = str(value), _kinds_named(flatten(key))
    kind = next((_CERTAIN[each] for each in named if each in _CERTAIN), None)
    if kind and _is_a_value(flatten(key), read(text).plain, kind) and may_replace(kind):
        return placeholder(kind)
    if not named:
        # A shorter number is an id or a time, of which one in a hundred passes for a CPF.
        return redact(text) if isinstance(value, str) or len(text) >= SHORTEST_CARD else text
    # A number is read only together with its key, which may say that it is an order's.
    alone, prefix = redact(text) if isinstance(value, str) else text, f"{key}: "
    together = redact(prefix + alone)
    return together.removeprefix(prefix) if together.startswith(prefix) else alone


def _inherited(name: str, named: str, outer: str) -> str:
    """The key that says what a value is. In `{"password": {"new": ...}}` that is the outer one."""
    if name in VALUE_KEYS:
        return named
    return f"{outer} {name}" if name in vocabulary().fillers else name


def _kinds_named(key: str) -> list[str]:
    """The kinds of the labels that name the value itself, as in "wifi password" and unlike "password changed at"."""
    words, kinds = vocabulary(), []
    for label in words.labels(key):
        rest = next((word for word in words_of(key[label.end :]) if word not in words.fillers), None)
        is_head = rest is None or rest in words.attributes | words.accounts or rest.startswith("confirm")
        if is_head and words.flags.isdisjoint(words_of(key[: label.start])):
            kinds.append(label.kind)
    return kinds


def _is_a_value(key: str, plain: str, kind: str) -> bool:
    """Under a password's key anything is a secret, but for a blank, a placeholder, a yes or no, or a queue's number."""
    if not plain.strip(f"{MASK} ") or plain in vocabulary().flags or is_ticket(key, plain):
        return False
    return kind == "password" or any(map(str.isdigit, plain))
