"""Akira's memory for an agent that LangChain's `create_agent` made."""

from akira.middleware.hooks import AkiraMiddleware

__all__ = ["AkiraMiddleware"]
