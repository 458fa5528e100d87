"""The Akira bridge protocol, which existing WhatsApp bridges speak."""

from akira.http.bridge.routes import router

__all__ = ["router"]
