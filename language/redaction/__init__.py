"""Replacing secrets with typed placeholders, before anything else sees a text."""

from akira.language.redaction.redactor import KINDS, Redactor, redact

__all__ = ["KINDS", "Redactor", "redact"]
