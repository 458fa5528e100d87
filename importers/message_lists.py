"""A list of messages as OpenAI's API takes them, or as LangChain saves them.

Such messages seldom have an id or a time. One with no id is known by the talk up to it, so that the same list, or a
longer one that begins alike, adds only what is new.
"""

from collections.abc import Iterator, Mapping
from datetime import datetime
from hashlib import blake2b
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import AliasChoices, BaseModel, Field

from akira.importers.json_lines import Objects
from akira.importers.records import AnyId, AnyName, LongText, Reader, Record, Sender, Time, in_utc, parse
from akira.language.redaction import redact
from akira.models.answers import without_thinking
from akira.state.errors import InputError
from akira.state.graph import MEDIA_BLOCKS
from akira.state.inputs import storable
from akira.state.journal import Role

SHORTEST_OWN_ID = 16
"""A shorter id is a counter, which the next list would use again."""

_ROLES: dict[str, Role | None] = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "bot"), "assistant"),
    **dict.fromkeys(("system", "developer", "tool", "function", "remove", "reasoning"), None),
    **dict.fromkeys(("function_call", "function_call_output"), None),
}
_TEXT_BLOCKS = ("text", "input_text", "output_text")
_NOT_SAID = ("reasoning", "thinking", "summary_text", "text-plain")
"""Parts whose text is a thought, or an attached file."""


class _Listed(BaseModel):
    text: LongText
    id: AnyId = None
    name: AnyName = None
    sent_at: Time | None = Field(None, validation_alias=AliasChoices("sent_at", "created_at", "timestamp", "created"))


def is_listed(value: Any) -> bool:
    """Whether this is such a message. Akira's own records and Telegram's have `text` where these have `content`."""
    fields = _unwrapped(value)
    return ("content" in fields or "tool_calls" in fields) and "text" not in fields and bool(_kind_of(fields))


def open_list(objects: Objects, unit: str, zone: ZoneInfo, saved_at: datetime) -> Reader:
    """A message with no time takes that of the one before it; if none has any, the time of the file, `saved_at`."""

    def messages() -> Iterator[tuple[Role, str, _Listed] | None]:
        for number, value in objects():
            try:
                yield _read(value)
            except InputError as error:
                raise InputError(f"{unit} {number}: {error}") from None

    first_time = next((said[2].sent_at for said in messages() if said and said[2].sent_at), saved_at)

    def records() -> Iterator[Record | None]:
        talk, moment = blake2b(digest_size=12), first_time
        for said in messages():
            if said is None:
                yield None
                continue
            role, kind, message = said
            # An id is never redacted, so it must not be made from a secret.
            talk.update(repr((role, redact(message.text))).encode())
            moment = message.sent_at or moment
            yield Record(
                sender=Sender(message.name if role == "user" else None, None, role),
                text=message.text,
                sent_at=in_utc(moment, zone),
                kind=kind,
                id=message.id if len(message.id or "") >= SHORTEST_OWN_ID else f"list:{talk.hexdigest()}",
            )

    return records


def _read(value: Any) -> tuple[Role, str, _Listed] | None:
    """The role, the kind and the rest. None for what is not talk: instructions, calls of tools and their results."""
    fields = _unwrapped(value)
    if (given := _kind_of(fields)) not in _ROLES:
        raise InputError('must be a message whose "role" or "type" is user, assistant, human, ai, system or tool')
    if (role := _ROLES[given]) is None:
        return None
    if "content" not in fields and "tool_calls" not in fields:
        raise InputError('has no "content"')
    text, kind = _content(fields.get("content"))
    text = without_thinking(text) if role == "assistant" else text
    if kind == "text" and not text.strip():
        return None
    extras = fields.get("additional_kwargs")
    return role, kind, parse(_Listed, {**(extras if isinstance(extras, dict) else {}), **fields, "text": text})


def _unwrapped(value: Any) -> Mapping[str, Any]:
    match value:
        case [str(role), content]:
            return {"role": role, "content": content}
        case {"lc": _, "id": [*_, str(name)], "kwargs": dict(fields)}:  # `dumpd`
            return {**fields, "type": name}
        case {"type": str(name), "data": dict(fields)}:  # `messages_to_dict`
            return {**fields, "type": name}
    return value if isinstance(value, dict) else {}


def _kind_of(fields: Mapping[str, Any]) -> str:
    given = fields.get("role") or fields.get("type")
    return given.strip().lower().removesuffix("chunk").removesuffix("message") if isinstance(given, str) else ""


def _content(content: Any) -> tuple[str, str]:
    """The text, and the kind of the first media beside it."""
    texts, kinds = [], []
    for block in content if isinstance(content, list) else [content or ""]:
        kind = str(block.get("type")) if isinstance(block, dict) else "text"
        text = block.get("text") if isinstance(block, dict) else block
        if kind in _TEXT_BLOCKS and not isinstance(text, str):
            raise InputError("content: must be text, or a list of parts")
        if media := MEDIA_BLOCKS.get(kind.removeprefix("input_")):
            kinds.append(media)
        elif isinstance(text, str) and not kind.startswith(_NOT_SAID):  # Bedrock's parts, for one, have no type
            texts.append(text)
    return storable("\n".join(map(str, texts))), next(iter(kinds), "text")
