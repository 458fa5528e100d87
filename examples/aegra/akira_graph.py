"""Aegra takes a graph only as a file's path. docs/deployment.md says how to run it."""

from akira.server import graph

__all__ = ["graph"]
