"""The redactor: every finder's spans, merged and replaced."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import regex

from akira.language.redaction.codes import find_codes
from akira.language.redaction.credentials import find_credentials
from akira.language.redaction.fields import redact_fields
from akira.language.redaction.keys import find_keys, may_hold_key
from akira.language.redaction.numbers import find_numbers, may_hold_number
from akira.language.redaction.seeds import find_seeds, may_hold_seed
from akira.language.redaction.text import MASK, Span, Text, composed, placeholder, read
from akira.language.redaction.vocabulary import vocabulary
from akira.state.errors import InputError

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
