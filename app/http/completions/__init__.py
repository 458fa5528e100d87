"""OpenAI's Chat Completions API, so that its clients gain memory with settings alone."""

from akira.http.completions.routes import router

__all__ = ["router"]
