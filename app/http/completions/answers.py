"""A reply in OpenAI's shapes: whole, or as a stream of chunks."""

import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from akira.http.errors import explained, openai_problem
from akira.http.streaming import Turn
from akira.state.results import Reply


@dataclass(frozen=True, slots=True)
class Completion:
    id: str
    created: int
    model: str

    def whole(self, reply: Reply) -> dict[str, Any]:
        message = {"role": "assistant", "content": reply.text, "refusal": None}
        return self._object("chat.completion", [_choice(_ending(reply), message=message)], usage=_usage(reply))

    async def chunks(self, turn: Turn, *, with_usage: bool) -> AsyncGenerator[str, None]:
        role = {"role": "assistant"}
        async with aclosing(turn):
            async for step in turn:
                if isinstance(step, str):
                    yield self._chunk([_choice(None, delta={**role, "content": step})])
                else:
                    yield self._chunk([_choice(_ending(step), delta=role)])
                    if with_usage:
                        yield self._chunk([], usage=_usage(step))
                role = {}
        yield "data: [DONE]\n\n"

    def _chunk(self, choices: list[dict[str, Any]], **more: Any) -> str:
        return _event(self._object("chat.completion.chunk", choices, **more))

    def _object(self, kind: str, choices: list[dict[str, Any]], **more: Any) -> dict[str, Any]:
        return {"id": self.id, "object": kind, "created": self.created, "model": self.model, "choices": choices, **more}


def error_chunk(error: Exception) -> str:
    return _event(openai_problem(explained(error)))


def _event(data: dict[str, Any]) -> str:
    return f"data: {json.dumps(data)}\n\n"


def _choice(finish_reason: str | None, **content: Any) -> dict[str, Any]:
    return {"index": 0, **content, "logprobs": None, "finish_reason": finish_reason}


def _ending(reply: Reply) -> str:
    """OpenAI has no reason for an answer that was cut off for some other cause, and "length" is the nearest."""
    return "length" if reply.finish_reason == "other" else reply.finish_reason


def _usage(reply: Reply) -> dict[str, Any]:
    names = {"prompt_tokens": "input_tokens", "completion_tokens": "output_tokens", "total_tokens": "total_tokens"}
    counts = {theirs: reply.usage.get(ours, 0) for theirs, ours in names.items()}
    return {**counts, "prompt_tokens_details": {"cached_tokens": reply.usage.get("cached_tokens", 0)}}
