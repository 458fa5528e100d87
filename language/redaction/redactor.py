"""The redactor: every finder's spans, merged and replaced, in text and in structured data."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import regex

from akira.language.redaction.credentials import find_credentials, is_ticket
from akira.language.redaction.keys import find_keys, find_seeds, may_hold_key, may_hold_seed
from akira.language.redaction.numbers import find_codes, find_numbers, may_hold_number
from akira.language.redaction.text import MASK, Span, Text, composed, flatten, placeholder, read, vocabulary, words_of
from akira.state.errors import InputError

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


KINDS = ("password", "pin", "api_key", "card", "security_code", "iban", "cpf", "cnpj", "id_number", "tax_number")
PASSES = 4
"""A placeholder can bring another secret within reach of its label, so a changed text is read again."""
PATTERN_SECONDS = 1.0
"""A hub may bring its own patterns, and must not hold up the other hubs with them."""

_KIND_NAME = re.compile(r"[a-z][a-z0-9_]{0,31}")


class Redactor:
    """Replaces each secret in a text with `[redacted:kind]`. It is safe to share between threads and to apply twice.

    `patterns` adds kinds: a name and a regular expression each, of which the group `secret` is replaced, or else the
    whole match. `disabled` names kinds to leave alone. `on_redact` is called with the kind of each secret replaced.
    """

    def __init__(
        self,
        patterns: Mapping[str, str] | None = None,
        disabled: Collection[str] = (),
        on_redact: Callable[[str], None] | None = None,
    ) -> None:
        self._patterns = {kind: _compile(kind, pattern) for kind, pattern in (patterns or {}).items()}
        self._disabled = frozenset(disabled)
        self._on_redact = on_redact
        if unknown := self._disabled.difference(KINDS, self._patterns):
            raise InputError(f"redact_disabled: no kind is called {min(unknown)!r}; there are {', '.join(KINDS)}")

    def __call__(self, text: str, public: Callable[[], str] | None = None) -> str:
        """What also stands in the text that `public` gives is no secret. That is called only if one is found."""
        for _ in range(PASSES):
            whole = composed(text)
            spans = [span for span in self._find(read(whole)) if span.kind not in self._disabled]
            if spans and public:
                known = composed(public())
                spans = [span for span in spans if not _stands_in(whole[span.start : span.end], known)]
            if not spans:
                break
            text = self._replace(whole, spans)
        return text

    def fields(self, data: dict[str, Any]) -> dict[str, Any]:
        """JSON-like data, such as a message's metadata, in which a key counts as the label of its value."""
        redacted: dict[str, Any] = redact_fields(data, "", self, self._may_replace)
        return redacted

    def _may_replace(self, kind: str) -> bool:
        if self._on_redact and kind not in self._disabled:
            self._on_redact(kind)
        return kind not in self._disabled

    def _find(self, text: Text) -> Iterator[Span]:
        """This runs several times a turn, so each finder stands behind a quick test that ordinary text fails."""
        labels = vocabulary().labels(text.plain) if vocabulary().may_have_label(text.words) else []
        if may_hold_key(text.typed):
            yield from find_keys(text)
        if may_hold_number(text.plain):
            yield from find_numbers(text, labels)
        if labels or may_hold_seed(text.words):
            yield from find_seeds(text, labels)
        if labels:
            yield from find_credentials(text, labels)
            yield from find_codes(text, labels)
        for kind, pattern in self._patterns.items():
            yield from _matches(kind, pattern, text.typed)

    def _replace(self, text: str, spans: list[Span]) -> str:
        """Spans that overlap become one placeholder, of the kind of the first and longest."""
        pieces, done = [], 0
        for start, end, kind in sorted(spans, key=lambda span: (span.start, -span.end)):
            if start >= done:
                pieces += [text[done:start], placeholder(kind)]
                if self._on_redact:
                    self._on_redact(kind)
            done = max(done, end)
        return "".join([*pieces, text[done:]])


def redact(text: str) -> str:
    """`text` with each secret replaced by `[redacted:kind]`, as Akira stores it under the default settings."""
    if not isinstance(text, str):
        raise InputError(f"text: must be a string, not {type(text).__name__}")
    return Redactor()(text)


def _stands_in(value: str, text: str) -> bool:
    """Whether the text has the value, however either is spaced."""
    signs = r"[\W_]{0,3}".join(map(re.escape, filter(str.isalnum, value)))
    return bool(signs and regex.compile(rf"(?<![^\W_]){signs}(?![^\W_])", cache_pattern=False).search(text))


def _matches(kind: str, pattern: "regex.Pattern[str]", text: str) -> Iterator[Span]:
    group = "secret" if "secret" in pattern.groupindex else 0
    try:
        for found in pattern.finditer(text, timeout=PATTERN_SECONDS, concurrent=True):
            if found[group] and MASK not in found[group]:
                yield Span(*found.span(group), kind)
    except TimeoutError:
        raise InputError(f"redact_patterns: {kind} took over {PATTERN_SECONDS:g} s on one text; simplify it") from None


def _compile(kind: str, pattern: str) -> "regex.Pattern[str]":
    if not _KIND_NAME.fullmatch(kind):
        raise InputError(f"redact_patterns: {kind!r} must be a name of up to 32 lower-case letters, digits and _")
    try:
        return regex.compile(pattern)
    except regex.error as error:
        raise InputError(f"redact_patterns: {kind} is not a regular expression: {error}") from None
