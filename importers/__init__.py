"""Importing chat exports: a reader for each format, and the pipeline that takes their messages into a room."""

from akira.importers.pipeline import import_chat

__all__ = ["import_chat"]
