"""`/v1/chat/completions` and `/v1/models`. OpenAI's reference describes them, so our OpenAPI document does not."""

import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from secrets import token_hex
from typing import Any

from fastapi import APIRouter, Depends, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage
from starlette.datastructures import Headers

from akira.graph.engine import Engine
from akira.graph.runs import MOST_MESSAGES, run_of
from akira.http.completions import repeats
from akira.http.completions.request import ChatRequest, group, header, is_temporary, thread
from akira.http.dependencies import AppEngine, Chat, Resolve, refuse_unknown_parameters
from akira.http.errors import explained, openai_problem
from akira.http.streaming import EventStream, Turn, streamed_turn
from akira.memory import sessions
from akira.memory.services import Services
from akira.models import answers
from akira.privacy import off_record
from akira.state.errors import InputError
from akira.state.graph import from_ai, to_human
from akira.state.inputs import MAX_ID, Conversation, Message, check_text, storable
from akira.state.results import Reply

OWN_MODEL = "akira"
"""Stands for whichever model the server, the hub, the group or the session has set."""
NOBODY_NAMED = (
    "user: Akira must know whose memory this is. Use a key from `akira keys create --user`, or send `user`, "
    "`safety_identifier` or the header X-Akira-User. In Open WebUI set ENABLE_FORWARD_USER_INFO_HEADERS, "
    "with no JWT secret"
)

router = APIRouter(prefix="/v1", include_in_schema=False, dependencies=[Depends(refuse_unknown_parameters)])


@router.get("/models")
async def list_models(engine: AppEngine, _: Resolve) -> dict[str, Any]:
    return {"object": "list", "data": [_described(name) for name in _models(engine)]}


@router.get("/models/{name:path}")
async def retrieve_model(engine: AppEngine, _: Resolve, name: str) -> dict[str, Any]:
    return _described(_known(engine, name))


@router.post("/responses")
@router.post("/completions")
@router.post("/embeddings")
async def unsupported(_: Resolve) -> None:
    raise HTTPException(
        404, 'this API is not supported: use /v1/chat/completions. In n8n, turn off "Use Responses API"'
    )


@router.post("/chat/completions", response_model=None)
async def create_completion(
    request: Request, chat: Chat, engine: AppEngine, resolve: Resolve, body: ChatRequest
) -> Any:
    headers = request.headers
    if (who := resolve(body.person(headers), group(headers))) is None:
        raise InputError(NOBODY_NAMED)
    body.refuse_what_is_unsupported()
    context: Any = None if _known(engine, body.model) == OWN_MODEL else {"model": body.model}
    services = await run_in_threadpool(engine.services, who.hub)
    completion = Completion(f"chatcmpl-{token_hex(12)}", int(services.now().timestamp()), body.model)

    if body.is_task(headers):
        model, prompt = await run_in_threadpool(_task, services, who, body)
        reply = await _answer_without_memory(services, model, prompt)
        if not body.stream:
            return completion.whole(reply)
        turn = _at_once(reply)
    else:
        given, config = await run_in_threadpool(_run, services, who, body, headers)
        if not body.stream:
            return completion.whole(from_ai((await chat.graph.ainvoke(given, config, context=context))["messages"][-1]))
        turn = streamed_turn(chat, given, config, context)
    with_usage = bool(body.stream_options and body.stream_options.include_usage)
    return EventStream(completion.chunks(turn, with_usage=with_usage), error_chunk)


def _run(services: Services, who: Conversation, body: ChatRequest, headers: Headers) -> tuple[Any, Any]:
    """The graph's input and config."""
    if len(body.unanswered) > MOST_MESSAGES:
        raise InputError(f"messages: at most {MOST_MESSAGES} may follow the last reply")
    name = (header(headers, "x-openwebui-user-name") or "")[:MAX_ID]
    *earlier, last = [
        Message(text=check_text("messages", each.text), name=each.name or name, thread=thread(headers))
        for each in body.unanswered
    ]
    found = None if is_temporary(headers) else repeats.settle(services, who, body, headers)
    if found is None or found.was_removed:
        text = "\n".join(each.text for each in (*earlier, last))
        message = Message(text=text, name=last.name, kind=off_record.KIND, thread=last.thread)
        return run_of(who, message, body.instructions if found else body.instructions_and_history or None)
    given, config = run_of(who, last.model_copy(update={"id": found.id}), body.instructions)
    if not found.is_stored:
        given["messages"][:0] = map(to_human, earlier)
    return given, config


def _task(services: Services, who: Conversation, body: ChatRequest) -> tuple[BaseChatModel | None, list[BaseMessage]]:
    """The model for a title or tags, and a redacted prompt that holds nothing of memory."""
    asked = check_text("messages", "\n\n".join(each.text for each in body.talk))
    redact = services.redactor_of(who.hub)
    system = [SystemMessage(redact(storable(body.instructions)))] if body.instructions else []
    with services.reading(who) as (_, scope):
        pass  # opening a model may take long, which no transaction should wait for
    model = (
        sessions.responder(services, scope, None).model
        if body.model == OWN_MODEL
        else services.models.named(body.model)
    )
    return model, [*system, HumanMessage(redact(asked))]


async def _answer_without_memory(services: Services, model: BaseChatModel | None, prompt: list[BaseMessage]) -> Reply:
    """With no model the answer is empty, and the front end keeps its default title."""
    if model is None:
        return Reply(text="", message_id="")
    answer = await services.models.reply(model, prompt).arun()
    text, usage = storable(str(answer.text)), answers.usage_of([answer])
    return Reply(text=text, message_id="", usage=usage, finish_reason=answers.finish_reason(answer))


async def _at_once(reply: Reply) -> Turn:
    yield reply.text
    yield reply


def _models(engine: Engine) -> list[str]:
    return [OWN_MODEL, *sorted(engine.settings.allowed_models)]


def _known(engine: Engine, name: str) -> str:
    if name not in _models(engine):
        raise HTTPException(404, f"model: there is no such model. Use {' or '.join(_models(engine))}")
    return name


def _described(name: str) -> dict[str, Any]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "akira"}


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
