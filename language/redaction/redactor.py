"""The redactor: every finder's spans, merged and replaced."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping

from akira.language.redaction.credentials import find_credentials
from akira.language.redaction.keys import find_keys
from akira.language.redaction.numbers import find_numbers
from akira.language.redaction.text import MASK, Span, Text, placeholder, read
from akira.language.redaction.vocabulary import vocabulary
from akira.state.errors import InputError

KINDS = ("password", "pin", "api_key", "card", "security_code", "iban", "cpf", "cnpj", "id_number", "tax_number")
PASSES = 4
"""A placeholder can bring another secret within reach of its label, so a changed text is read again."""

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

    def __call__(self, text: str) -> str:
        for _ in range(PASSES):
            composed = unicodedata.normalize("NFC", text)
            spans = [span for span in self._find(read(composed)) if span.kind not in self._disabled]
            if not spans:
                break
            text = self._replace(composed, spans)
        return text

    def _find(self, text: Text) -> Iterator[Span]:
        labels = vocabulary().labels(text.plain)
        yield from find_keys(text)
        yield from find_numbers(text, labels)
        yield from find_credentials(text, labels)
        for kind, pattern in self._patterns.items():
            for found in pattern.finditer(text.typed):
                group = "secret" if "secret" in pattern.groupindex else 0
                if found[group] and MASK not in found[group]:
                    yield Span(*found.span(group), kind)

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


def _compile(kind: str, pattern: str) -> re.Pattern[str]:
    if not _KIND_NAME.fullmatch(kind):
        raise InputError(f"redact_patterns: {kind!r} must be a name of up to 32 lower-case letters, digits and _")
    try:
        return re.compile(pattern)
    except re.error as error:
        raise InputError(f"redact_patterns: {kind} is not a regular expression: {error}") from None
