"""The notes pass, under its former name."""

from akira.background.notes import run

__all__ = ["run"]
