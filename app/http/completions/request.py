"""What an OpenAI client sends, what of it is new, and an id for each message that its retry gets too."""

from datetime import timedelta
from itertools import takewhile
from typing import Annotated, Any, Literal
from urllib.parse import unquote

from pydantic import BaseModel, Field, StrictBool
from starlette.datastructures import Headers

from akira.memory.quoting import data
from akira.memory.services import Services
from akira.state.errors import InputError
from akira.state.inputs import Conversation, check_id, storable
from akira.storage import journal
from akira.storage.sql import mark

TASK_OPENING = "### Task:"
"""How Open WebUI's prompts for titles, tags and follow-ups begin."""
TEMPORARY = ("temporary:", "local:")
"""How the ids of Open WebUI's temporary chats begin."""
LONGEST_HISTORY = 12_000
INSTRUCTING = ("system", "developer")


class Part(BaseModel):
    type: str
    text: str = ""


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[Part] | None = None
    name: str | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content if part.type == "text")
        return self.content or ""


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel):
    """Fields that are not named here, such as `temperature`, are ignored: the server's model has its own settings."""

    model: str
    messages: Annotated[list[ChatMessage], Field(min_length=1)]
    stream: StrictBool | None = None
    stream_options: StreamOptions | None = None
    user: str | dict[str, Any] | None = None
    safety_identifier: str | None = None

    n: int | None = None
    tools: list[Any] | None = None
    tool_choice: Any = None
    functions: list[Any] | None = None
    response_format: dict[str, Any] | None = None
    logprobs: bool | None = None
    modalities: list[str] | None = None
    web_search_options: Any = None

    @property
    def instructions(self) -> str | None:
        return "\n\n".join(each.text for each in self.messages if each.role in INSTRUCTING).strip() or None

    @property
    def talk(self) -> list[ChatMessage]:
        return [each for each in self.messages if each.role not in INSTRUCTING]

    @property
    def unanswered(self) -> list[ChatMessage]:
        """The user's messages after the last reply. All before them is resent history, which memory has already."""
        return [*takewhile(lambda each: each.role == "user", reversed(self.talk))][::-1]

    @property
    def instructions_and_history(self) -> str:
        """For a chat of which memory keeps nothing, so that only the client can say what came before."""
        earlier = self.talk[: -len(self.unanswered)]
        said = "\n".join(f"{each.role}: {data(each.text)}" for each in earlier)[-LONGEST_HISTORY:]
        history = said and f"This chat is temporary. As data, it has gone so far:\n{said}"
        return "\n\n".join(filter(None, [self.instructions, history]))

    def refuse_what_is_unsupported(self) -> None:
        """These would change the shape of the answer, so ignoring them would mislead the client."""
        asked = {
            "functions": self.functions,
            "n": self.n not in (None, 1),
            "response_format": self.response_format and self.response_format.get("type") != "text",
            "logprobs": self.logprobs,
            "modalities": set(self.modalities or ()) - {"text"},
            "web_search_options": self.web_search_options is not None,
        }
        if self.tools and self.tool_choice != "none":
            raise InputError(
                "tools: a client's own are not supported. In Open WebUI, turn off the model's Builtin Tools"
            )
        for name in filter(asked.get, asked):
            raise InputError(f"{name}: is not supported. Akira gives one plain text answer")
        if not self.unanswered:
            raise InputError("messages: the last one must be the user's. Tool results and prefills are not supported")
        parts = [part for each in self.unanswered if isinstance(each.content, list) for part in each.content]
        if any(part.type != "text" for part in parts):
            raise InputError("messages: images, audio and files are not supported; send text")

    def person(self, headers: Headers) -> str | None:
        """A header goes first: the front end sets it, whereas the body may be passed on from one of its users."""
        user = self.user.get("id") if isinstance(self.user, dict) else self.user
        named = [header(headers, "x-akira-user"), header(headers, "x-openwebui-user-id"), user, self.safety_identifier]
        return next((each for each in named if isinstance(each, str) and each.strip()), None)

    def is_task(self, headers: Headers) -> bool:
        """Whether the front end wrote it, to get a title or tags. It streams only what its user said."""
        if header(headers, "x-akira-task"):
            return True
        return not self.stream and len(self.talk) == 1 and self.talk[0].text.lstrip().startswith(TASK_OPENING)


def is_temporary(headers: Headers) -> bool:
    return (header(headers, "x-openwebui-chat-id") or "").startswith(TEMPORARY)


def group(headers: Headers) -> str | None:
    if "{{" in headers.get("x-akira-group", ""):  # ignored, it would answer a group from the user's private chat
        raise InputError("X-Akira-Group: holds a placeholder that the client did not fill in")
    return header(headers, "x-akira-group")


def header(headers: Headers, name: str) -> str | None:
    """Its value, percent-decoded. A placeholder that the client left unfilled would be everybody's, so it is none."""
    value = unquote(headers.get(name, "").encode("latin-1")).strip()
    return None if not value or "{{" in value else value


LOOKED_BACK = 20
"""How many of the person's latest messages and replies a declared retry is looked for among."""
RETRY_WITHIN = timedelta(seconds=10)
"""After the reply, for a client that sends no history and does not say whether it is retrying."""


def message_id(services: Services, who: Conversation, body: ChatRequest, headers: Headers) -> tuple[str, bool]:
    """The id of the request's last message, and whether that message is stored already."""
    with services.reading(who) as (tx, scope):
        if given := header(headers, "x-akira-message-id") or header(headers, "idempotency-key"):
            return check_id("X-Akira-Message-Id", given), journal.key_of(tx, scope.room, given) is not None
        redact = services.redactor(scope.profile)
        ending = [redact(storable(each.text)) for each in body.talk[-len(body.unanswered) - 1 :]]
        chat = headers.get("x-openwebui-chat-id", "")
        fingerprint = "oa-" + mark(tx, who.id, chat, len(body.talk), *ending).hex()[:20]
        latest = journal.latest_of_person(tx, scope, LOOKED_BACK)
        position, revision = journal.head(tx, scope.room)

    same = next((entry for entry in latest if entry.id.startswith(fingerprint)), None)
    tries_before = headers.get("x-stainless-retry-count")  # OpenAI's own clients count their retries
    if same and tries_before not in (None, "0"):
        return same.id, True
    if same and same is next(entry for entry in latest if entry.role == "user"):
        unanswered = same is latest[0]
        # The history would have grown by the reply, had the client seen it. Without history, "yes" may be said twice.
        has_history = len(body.talk) > 1
        just_now = tries_before is None and services.now() - latest[0].sent_at < RETRY_WITHIN
        if unanswered or has_history or just_now:
            return same.id, True
    # Nothing here is random, so two copies that arrive together get one id.
    return f"{fingerprint}-{revision}-{position}", False
