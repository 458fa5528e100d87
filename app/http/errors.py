"""Every failure as JSON, with its status and without a stack trace."""

import json
import logging
import re
import traceback
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException as AnyHTTPException

from akira.state.errors import AkiraError, BusyError, InputError, IsolationError, ModelError, StorageError

log = logging.getLogger(__name__)

RETRY_SOON = {"Retry-After": "1"}
# Spelt out, because the standard phrases differ between versions of Python.
CODES = {
    400: "bad_request",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    408: "timeout",
    413: "too_large",
    422: "invalid_input",
    429: "too_many_requests",
    500: "internal_error",
    502: "model_error",
    503: "unavailable",
}
_OPENAI_ROUTES = re.compile(
    r"/v1/((chat|completions|embeddings|models|responses|audio|images|files|moderations)(/.*)?)"
)
_OPENAI_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_NAMED_FIELD = re.compile(r"([\w.]+): ")


@dataclass(frozen=True, slots=True)
class Problem:
    """The body of every error."""

    error: str
    detail: str


def explained(error: Exception) -> AnyHTTPException:
    """What the client is told of `error`. What it must not be told goes to the log."""
    match error:
        case AnyHTTPException():
            return error
        case RequestValidationError():
            return _invalid(error)
        case InputError():
            return HTTPException(422, str(error))
        case IsolationError():
            return HTTPException(403, str(error))
        case ModelError():
            return HTTPException(502, str(error))
        case BusyError():
            return HTTPException(503, str(error), RETRY_SOON)
        case StorageError():
            log.error("%s", error)  # it names the server's files
            return HTTPException(503, "the database is not available", RETRY_SOON)
    # A stray exception's own message may quote a user's text.
    log.error("unexpected %s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return HTTPException(500, "something went wrong on the server; its log has the place")


def problem(error: AnyHTTPException) -> dict[str, str]:
    return {"error": CODES.get(error.status_code) or HTTPStatus(error.status_code).name.lower(), "detail": error.detail}


def openai_problem(error: AnyHTTPException) -> dict[str, Any]:
    status, field = error.status_code, _NAMED_FIELD.match(error.detail)
    kind = "server_error" if status >= 500 else _OPENAI_TYPES.get(status, "invalid_request_error")
    code = problem(error)["error"]
    return {"error": {"message": error.detail, "type": kind, "param": field and field[1], "code": code}}


def error_response(error: Exception, path: str = "") -> Response:
    """On OpenAI's routes the error has OpenAI's shape, which their clients read."""
    told = explained(error)
    status, body = told.status_code, problem(told)
    if _OPENAI_ROUTES.fullmatch(path):
        status, body = 400 if status == 422 else status, openai_problem(told)
    # Written as ASCII: the name of an unknown field may hold a lone surrogate.
    return Response(json.dumps(body), status, told.headers, "application/json")


def handle_errors(app: FastAPI) -> None:
    """Anything else reaches the gate."""

    async def handler(request: Request, error: Exception) -> Response:
        return error_response(error, request.scope["path"].removeprefix(request.scope.get("root_path", "")))

    for kind in (AnyHTTPException, RequestValidationError, AkiraError):
        app.add_exception_handler(kind, handler)


def _invalid(error: RequestValidationError) -> HTTPException:
    """FastAPI's own report quotes the input. This names the field."""
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return HTTPException(400, "the body is not valid JSON")
    place, *path = first["loc"]
    if isinstance(first.get("input"), bytes):
        return HTTPException(422, "body: must be JSON, sent with Content-Type: application/json")
    field, reason = ".".join(map(str, path)), first["msg"].removeprefix("Value error, ")
    if not field and first["type"] == "value_error":  # a check of the whole body, which names its field itself
        return HTTPException(422, reason)
    return HTTPException(422, f"{field or place}: {reason}")
