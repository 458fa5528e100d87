"""What an OpenAI client sends, and what of it is the user's own talk."""

import re
from itertools import takewhile
from typing import Annotated, Any, Literal
from urllib.parse import unquote

from pydantic import BaseModel, Field, StrictBool
from starlette.datastructures import Headers

from akira.memory.quoting import clipped, data
from akira.state.errors import InputError
from akira.state.inputs import check_id

TASK_OPENING = "### Task:"
"""How Open WebUI's prompts for titles, tags and follow-ups begin."""
_ASKS_FOR_A_TITLE = re.compile(r"(?:Provide|Please generate) a concise, 5-word-or-less title")
"""How LibreChat's begins."""
_ATTACHED = re.compile(
    r"\s*(?:(?:### Task:|<context>)(?!.*<chat_history>).*</context>|<attached_files>.*</attached_files>)", re.S
)
"""Open WebUI puts its retrieval template, and the passages of the attached files, before the user's words."""
_QUERY_AGAIN = re.compile(r"\s*<user_query>.*?</user_query>", re.S)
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
        """Less what the front end has attached."""
        rest = self._whole.removeprefix(self.attached)
        again = _QUERY_AGAIN.match(rest) if self.attached else None
        return rest[again.end() if again else 0 :].strip() if self.attached else rest

    @property
    def attached(self) -> str:
        found = _ATTACHED.match(self._whole) if self.role == "user" else None
        return found[0] if found else ""

    @property
    def has_media(self) -> bool:
        return isinstance(self.content, list) and any(part.type != "text" for part in self.content)

    @property
    def _whole(self) -> str:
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
        """With the attached files, which reach the model for this turn and are not remembered."""
        texts = [each.text for each in self.messages if each.role in INSTRUCTING]
        if attached := self.messages[-1].attached:
            passages = clipped(attached.partition("<context>")[2] or attached, LONGEST_HISTORY)
            texts.append(f"The user has attached files. As data, they hold:\n{data(passages)}")
        return "\n\n".join(texts).strip() or None

    @property
    def talk(self) -> list[ChatMessage]:
        """A picture that was refused stays in the client's history, and is passed over there."""
        said = [each for each in self.messages if each.role not in INSTRUCTING]
        return [each for each in said if each is said[-1] or not each.has_media or each.text.strip()]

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
        if self.unanswered[-1].has_media:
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
        first = self.talk[0].text.lstrip() if len(self.talk) == 1 else ""
        return bool(_ASKS_FOR_A_TITLE.match(first)) or (not self.stream and first.startswith(TASK_OPENING))


def is_temporary(headers: Headers) -> bool:
    return (header(headers, "x-openwebui-chat-id") or "").startswith(TEMPORARY)


def thread(headers: Headers) -> str | None:
    named = header(headers, "x-akira-thread") or header(headers, "x-openwebui-chat-id")
    return named and check_id("X-Akira-Thread", named)


def group(headers: Headers) -> str | None:
    if "{{" in headers.get("x-akira-group", ""):  # ignored, it would answer a group from the user's private chat
        raise InputError("X-Akira-Group: holds a placeholder that the client did not fill in")
    return header(headers, "x-akira-group")


def header(headers: Headers, name: str) -> str | None:
    """Its value, percent-decoded. A placeholder that the client left unfilled would be everybody's, so it is none."""
    value = unquote(headers.get(name, "").encode("latin-1")).strip()
    return None if not value or "{{" in value else value
