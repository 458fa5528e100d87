"""The HTTP service: `/v1`, the bridge protocol and the inspector, behind one gate."""

from akira.http.application import create_app

__all__ = ["create_app"]
