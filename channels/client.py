"""Calls to a platform: bounded in size and time, and with errors that hold no token."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import httpx
from pydantic import SecretStr

from akira.state.errors import AkiraError
from akira.state.settings import MIB

TIMEOUT = 30.0
CHECK_TIMEOUT = 10.0
LARGEST_ANSWER = 16 * MIB
LONGEST_REASON = 300
LONGEST_WAIT = 24 * 3600
PASSING = (401, 404, 408, 429)
"""A server that is starting answers 401 or 404 until it has loaded its keys and instances."""
_BEFORE_SENDING = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError, httpx.InvalidURL)


class PlatformError(AkiraError):
    """A platform could not be reached, or refused a call."""

    def __init__(
        self,
        reason: str,
        *,
        status: int = 0,
        retry: bool = False,
        wait: float | None = None,
        may_have_arrived: bool = False,
    ) -> None:
        super().__init__(reason)
        self.status = status
        """The HTTP status; 0 where there was no answer."""
        self.retry = retry
        self.wait = wait
        """The seconds that the platform asked us to wait."""
        self.may_have_arrived = may_have_arrived
        """The platform may have done what was asked, and only its answer was lost."""


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    headers: httpx.Headers
    content: bytes

    @property
    def ok(self) -> bool:
        return httpx.codes.is_success(self.status)

    def json(self) -> Any:
        """An empty mapping where the body is not JSON, as a proxy's error page is not."""
        try:
            return json.loads(self.content)
        except (ValueError, RecursionError):
            return {}


class Client:
    """It follows no redirect, so a token goes only where it is sent."""

    def __init__(self, label: str, secret: SecretStr | None, headers: Mapping[str, str] | None = None) -> None:
        self._label = label
        self._secret = secret
        self._http = httpx.Client(headers=headers, limits=httpx.Limits(max_connections=None))

    def call(
        self, method: str, url: str, *, timeout: float = TIMEOUT, limit: int = LARGEST_ANSWER, **options: Any
    ) -> Answer:
        """The answer, whatever its status. `options` are those of httpx."""
        deadline, content = time.monotonic() + timeout, bytearray()
        try:
            with self._http.stream(method, url, timeout=timeout, **options) as response:
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > limit:
                        raise PlatformError(f"{self._label} sent more than the limit of {limit:,} bytes")
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("")
                return Answer(response.status_code, response.headers, bytes(content))
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause, has_left = type(error).__name__, not isinstance(error, _BEFORE_SENDING)
        # Raised out here, so that httpx's error, which holds the request, is not attached to ours.
        raise PlatformError(f"{self._label} could not be reached ({cause})", retry=True, may_have_arrived=has_left)

    def refusal(
        self, answer: Answer, reason: object = None, *, retry: bool | None = None, wait: Any = None
    ) -> PlatformError:
        """The error for an answer that is no success. Unless `retry` says otherwise, its status decides that."""
        told = str(reason or "")
        told = plain_reason(told.replace(self._secret.get_secret_value(), "[token]") if self._secret else told)
        return PlatformError(
            f"{self._label} answered {answer.status}{told and ': '}{told}",
            status=answer.status,
            retry=answer.status in PASSING or answer.status >= 500 if retry is None else retry,
            wait=_seconds(wait or answer.headers.get("retry-after")),
            may_have_arrived=answer.status == httpx.codes.GATEWAY_TIMEOUT,
        )

    def close(self) -> None:
        self._http.close()


def plain_reason(told: str) -> str:
    """A platform's words, fit for a log."""
    return "".join(filter(str.isprintable, " ".join(told.split())[:LONGEST_REASON]))


def dig(value: Any, *path: str | int) -> Any:
    """What lies at `path` in JSON of an unknown shape, or None."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def _seconds(given: Any) -> float | None:
    try:
        return min(float(given), LONGEST_WAIT) if float(given) > 0 else None
    except (TypeError, ValueError):
        return None
