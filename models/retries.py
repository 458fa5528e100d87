"""What a failed model call means, and whether to try again."""

import random
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

from akira.state.concurrency import backoff
from akira.state.errors import ModelError

FIRST_PAUSE = 0.5

_REASONS = {
    400: "the provider refused the request",
    401: "the provider refused the API key",
    403: "the API key may not use this model",
    404: "the provider does not know this model",
    429: "the provider's rate limit was reached",
}
# Causes that a provider's status does not tell, by words in its message. Trying again mends none of them.
_LASTING_CAUSES = {
    "insufficient_quota|credit balance is too low": "the provider's account has no credit left",
    "API_KEY_INVALID|API key not valid|API key expired": "the provider refused the API key",
    "context_length_exceeded|prompt is too long|too large for model|maximum context length": (
        "the prompt is longer than the model takes; lower prompt_tokens"
    ),
    "invalid_model|model_not_found": "the provider does not know this model",
}


class BrokenOffError(Exception):
    """A stream ended before the model did."""

    is_retryable = True


class Attempts:
    """The tries that one model has, within one deadline."""

    def __init__(self, retries: int, timeout: float) -> None:
        self._pauses: Iterator[float] = (
            backoff(n, FIRST_PAUSE, timeout) * random.uniform(0.75, 1.25) for n in range(retries)
        )
        self._timeout = timeout
        self._deadline = time.monotonic() + timeout

    @property
    def time_left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    def pause_after(self, error: Exception) -> float | None:
        """How long to wait before the next try; None if there is to be none."""
        pause = next(self._pauses, None)
        if pause is None or not _is_passing(error):
            return None
        pause = _retry_after(error) or pause
        return pause if pause < self.time_left else None

    def explain(self, error: Exception) -> ModelError:
        """The provider's own message stays out, because it may repeat the prompt. It is the error's cause."""
        if isinstance(error, ModelError):
            return error
        if status := status_of(error):
            reason = f"{_lasting_cause(error) or _REASONS.get(status, 'the provider failed')} (HTTP {status})"
        elif isinstance(error, TimeoutError | httpx.TimeoutException):
            reason = f"the model did not answer within {self._timeout:g} seconds"
        elif isinstance(error, BrokenOffError | httpx.RemoteProtocolError | httpx.ReadError):
            reason = "the provider broke off its answer"
        elif isinstance(error, ConnectionError | httpx.TransportError):
            reason = "the provider cannot be reached"
        else:
            reason = f"the model failed with {type(error).__name__}"
        explained = ModelError(reason)
        explained.__cause__ = error
        return explained


def is_refused_request(error: Exception) -> bool:
    return status_of(error) in (400, 422) and not _lasting_cause(error)


def is_about_tools(error: Exception) -> bool:
    """Servers have no common status for this: llama.cpp answers 500, OpenRouter 404, and most others 400."""
    return isinstance(error, NotImplementedError) or (status_of(error) != 429 and "tool" in str(error).lower())


def _lasting_cause(error: Exception) -> str | None:
    told = " ".join(f"{each} {getattr(each, 'code', '')}" for each in _with_cause(error))
    return next((cause for words, cause in _LASTING_CAUSES.items() if re.search(words, told)), None)


def _with_cause(error: BaseException) -> list[BaseException]:
    """Some of LangChain's clients raise an error of their own, with the provider's as its cause."""
    return [error, error.__cause__] if error.__cause__ else [error]


def status_of(error: BaseException) -> int | None:
    for each in _with_cause(error):
        response = getattr(each, "response", None)
        for status in (getattr(each, "status_code", 0), getattr(response, "status_code", 0), getattr(each, "code", 0)):
            if isinstance(status, int) and 400 <= status < 600:
                return status
    return None


def _is_passing(error: Exception) -> bool:
    if status := status_of(error):
        return (status in (408, 429) or status >= 500) and not _lasting_cause(error)
    # A pooled connection from an earlier `asyncio.run` fails once, in this way, and is then replaced.
    stale = isinstance(error, RuntimeError) and str(error) == "Event loop is closed"
    passing = ConnectionError | TimeoutError | httpx.TransportError
    return stale or isinstance(error, passing) or getattr(error, "is_retryable", False)


def _retry_after(error: Exception) -> float | None:
    """The pause that the provider asked for: in a header or, as Gemini does, in the body's `RetryInfo`."""
    for each in _with_cause(error):
        with suppress(AttributeError, KeyError, TypeError, ValueError, StopIteration):
            details = vars(each)["details"]["error"]["details"]
            return max(0.0, float(next(part for part in details if "retryDelay" in part)["retryDelay"].rstrip("s")))
    header = getattr(getattr(error, "response", None), "headers", {}).get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError, TypeError):
        return max(0.0, (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds())
    return None
