"""Reading a model's answer, whichever provider gave it: its text, how it ended and what it cost."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Final, TypeVar
from uuid import uuid4

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, ToolCall, ToolMessage

from akira.models.providers import PROVIDERS
from akira.state.results import FinishReason

M = TypeVar("M", bound=BaseMessage)

COUNTS: Final = ("input_tokens", "output_tokens", "total_tokens")
UNFINISHED: dict[FinishReason, str] = {
    "length": "the model's answer was cut off at its token limit",
    "content_filter": "the provider's content filter stopped the answer",
    "other": "the provider stopped the answer early",
}
LONGEST_PARSE_ERROR = 500

_REASON_KEYS = ("finish_reason", "done_reason", "stop_reason", "stopReason")
# Matched against a reason's start, because LangChain joins the reasons of a stream that repeats one ("STOPSTOP").
_REASONS: dict[FinishReason, tuple[str, ...]] = {
    "length": ("length", "model_length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"),
    "content_filter": (
        *("content_filter", "refusal", "guardrail"),
        *("safety", "recitation", "blocklist", "prohibited_content", "spii", "image_"),
    ),
}


def with_text(message: M, text: str) -> M:
    """`message` with `text` for content, and without the thoughts that some clients keep beside it."""
    extras = {key: value for key, value in message.additional_kwargs.items() if not key.startswith("reasoning")}
    return message.model_copy(update={"content": text, "additional_kwargs": extras})


def answer_alone(message: M) -> M:
    return with_text(message, without_thinking(str(message.text)))


def calls_tools(message: AIMessage) -> bool:
    return bool(message.tool_calls or message.invalid_tool_calls)


def given_reason(message: AIMessage) -> str:
    """The provider's own word for why the answer ended, in lower case. Empty if it gave none."""
    details = message.response_metadata
    reasons = [*map(details.get, _REASON_KEYS), (details.get("incomplete_details") or {}).get("reason")]
    if (details.get("prompt_feedback") or {}).get("block_reason"):  # Gemini refused the prompt itself
        return "safety"
    return str(next(filter(None, reasons), "")).lower()


def finish_reason(message: AIMessage) -> FinishReason:
    given = given_reason(message)
    for reason, words in _REASONS.items():
        if given.startswith(words):
            return reason
    is_strict = any(
        each.only_stop_is_whole and each.name == message.response_metadata.get("model_provider") for each in PROVIDERS
    )
    return "other" if is_strict and given and not given.startswith("stop") else "stop"


def carried_by(error: Exception) -> AIMessage | None:
    """The unfinished answer behind the error that OpenAI's client raises when a schema was asked for."""
    reasons = {"LengthFinishReasonError": "length", "ContentFilterFinishReasonError": "content_filter"}
    if (reason := reasons.get(type(error).__name__)) is None:
        return None
    answer = AIMessage("", response_metadata={"finish_reason": reason})
    if usage := getattr(getattr(error, "completion", None), "usage", None):
        answer.usage_metadata = {
            "input_tokens": usage.prompt_tokens,
            "output_tokens": usage.completion_tokens,
            "total_tokens": usage.total_tokens,
        }
    return answer


def usage_of(messages: Iterable[BaseMessage]) -> dict[str, int]:
    """The tokens that the providers reported for these answers, added up."""
    total: Counter[str] = Counter()
    for message in messages:
        if isinstance(message, AIMessage) and (usage := message.usage_metadata):
            total.update({name: usage[name] for name in COUNTS})
            # Mistral's client leaves the cached tokens in the raw report.
            raw = (message.response_metadata.get("token_usage") or {}).get("prompt_tokens_details") or {}
            cached = usage.get("input_token_details", {}).get("cache_read", raw.get("cached_tokens"))
            if cached is not None:
                total.update(cached_tokens=cached)
    return dict(total)


def unreadable_request(message: AIMessage) -> list[AnyMessage]:
    """If the model's tool calls cannot be read, its request and the results that tell it why. Otherwise nothing.

    No tool is run: the arguments of a request that was cut off may parse and still be incomplete.
    """
    reason = finish_reason(message)
    if not message.invalid_tool_calls and not (message.tool_calls and reason != "stop"):
        return []
    errors = [UNFINISHED.get(reason, "another call of this request could not be read")] * len(message.tool_calls)
    errors += [
        f"its arguments were not a valid JSON object. {(call['error'] or '')[-LONGEST_PARSE_ERROR:]}".strip()
        for call in message.invalid_tool_calls
    ]
    # Providers refuse a history that holds broken JSON, so the request goes back to them without arguments.
    calls = [
        ToolCall(name=call["name"] or "unknown", args={}, id=call["id"] or uuid4().hex[:9], type="tool_call")
        for call in (*message.tool_calls, *message.invalid_tool_calls)
    ]
    extras = {key: value for key, value in message.additional_kwargs.items() if key != "tool_calls"}
    request = {"content": "", "tool_calls": calls, "invalid_tool_calls": [], "additional_kwargs": extras}
    results = [
        ToolMessage(f"The tool was not run: {error}", tool_call_id=call["id"], name=call["name"], status="error")
        for call, error in zip(calls, errors, strict=True)
    ]
    return [message.model_copy(update=request), *results]


TAGS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "[think]": "[/think]",
}
_LONGEST = max(map(len, TAGS.values()))
# After a backtick the tag is being talked about, and is part of the answer.
_OPENING = re.compile(f"(?<!`)(?:{'|'.join(map(re.escape, TAGS))})", re.IGNORECASE | re.ASCII)
_CLOSING = {tag: re.compile(re.escape(closing), re.IGNORECASE | re.ASCII) for tag, closing in TAGS.items()}
_LONE_CLOSING = re.compile(r"(?<![` ])</think>|</think>(?=\n)")


def without_thinking(text: str) -> str:
    # Some chat templates write the opening tag themselves, so the answer holds only the closing one.
    if (closing := _LONE_CLOSING.search(text)) and "<think>" not in text[: closing.start()]:
        text = text[closing.end() :].lstrip()
    thoughts = ThoughtFilter()
    return thoughts.feed(text) + thoughts.end()


class ThoughtFilter:
    """Takes an answer in pieces, which may split a tag, and gives back what is safe to show so far."""

    def __init__(self) -> None:
        self._pending = ""
        self._last = ""
        """The last character that was shown."""
        self._closing: re.Pattern[str] | None = None
        """The tag that will end the present thought, if one is open."""
        self._thought: list[str] = []
        self._trimming = False

    def feed(self, piece: str) -> str:
        text, shown = self._last + self._pending + piece, []
        at = len(self._last)
        while True:
            if self._closing is None:
                opening = _OPENING.search(text, at)
                end = opening.start() if opening else _start_of_partial_tag(text, at)
                shown.append(self._show(text[at:end]))
                if opening is None:
                    break
                self._closing, self._thought, at = _CLOSING[opening[0].lower()], [opening[0]], opening.end()
            elif closing := self._closing.search(text, at):
                self._closing, self._trimming, at = None, not self._last.strip(), closing.end()
            else:
                end = max(at, len(text) - _LONGEST)
                self._thought.append(text[at:end])
                break
        self._pending = text[end:]
        return "".join(shown)

    def end(self) -> str:
        """What was held back. A tag that never closed began a thought, unless it stood inside a sentence."""
        if self._closing is None:
            return self._show(self._pending)
        return "" if self._last in ("", "\n") else "".join([*self._thought, self._pending])

    def _show(self, text: str) -> str:
        if self._trimming or not self._last:
            text = text.lstrip()
        if text:
            self._last, self._trimming = text[-1], False
        return text


def _start_of_partial_tag(text: str, earliest: int) -> int:
    for start in range(max(earliest, len(text) - _LONGEST), len(text)):
        if text[start] in "<[" and any(tag.startswith(text[start:].lower()) for tag in TAGS):
            return start
    return len(text)
