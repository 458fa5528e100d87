"""Clients of chat and embedding models."""

from akira.models.calls import Usage
from akira.models.pool import Models

__all__ = ["Models", "Usage"]
