"""The inspector: a page that shows an operator what the bot remembers, and why it said what it said."""

from akira.http.inspector.routes import router

__all__ = ["router"]
