"""Every setting with its default, and where settings come from: keywords, then `AKIRA_*` variables, then `.env`."""

import io
import json
import os
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dotenv import dotenv_values
from dotenv.parser import parse_stream
from langchain_core.tools import BaseTool, tool
from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    InstanceOf,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from akira.state.deployment import FILE, Deployment
from akira.state.errors import InputError, naming_the_field
from akira.state.inputs import Id, Input, Name, Text, checked, encoding_of

DEFAULT_PERSONA = (
    "You are Akira, a sharp, friendly assistant from Angola. You talk like a person in a chat: "
    "direct, warm and brief. Always answer in the language that the user writes in."
)


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError("not a time zone; use a name such as Africa/Luanda") from None
    return name


def _comma_separated(value: Any) -> Any:
    """A list in a variable may be written with commas, or as JSON."""
    if not isinstance(value, str):
        return value
    return (
        json.loads(value)
        if value.lstrip().startswith("[")
        else [part.strip() for part in value.split(",") if part.strip()]
    )


def _as_an_id(value: Any) -> Any:
    """People write a phone number as a number, or with a plus sign and spaces."""
    text = str(value) if type(value) is int else value
    return re.sub(r"\D", "", text) if isinstance(text, str) and re.fullmatch(r"\+?[\d ()-]+\d", text) else text


def _one_or_several(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


ModelNames = Annotated[frozenset[str], NoDecode, BeforeValidator(_comma_separated)]


def _language_code(given: str) -> str:
    """A region is dropped, as Akira reads "pt-BR" and "pt-PT" alike."""
    code = given.replace("_", "-").partition("-")[0].lower()
    if not (code.isascii() and code.isalpha() and len(code) in (2, 3)):
        raise ValueError("not a language code; use one such as pt, en or es")
    return code


def as_tools(given: list[Any]) -> list[BaseTool]:
    if not all(isinstance(each, BaseTool) or (callable(each) and each.__doc__) for each in given):
        raise ValueError("each must be a LangChain tool, or a function with a docstring")
    return [each if isinstance(each, BaseTool) else tool(each) for each in given]


class Specialist(Input):
    """An agent that the model may hand a task to: a prompt with tools, or any compiled graph over `messages`."""

    name: Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,63}$")]
    description: Text
    """Tells the model when to delegate."""
    prompt: Text | None = None
    tools: Annotated[list[Any], AfterValidator(as_tools)] = Field(default_factory=list)
    graph: Any = None

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.prompt is None) == (self.graph is None):
            raise ValueError("a specialist has either a prompt or a graph")
        if self.graph is not None and (self.tools or not hasattr(self.graph, "invoke")):
            raise ValueError("graph: must be a compiled graph, which brings its own tools")
        return self


class Profile(BaseModel):
    """The settings that a hub or a group may change for itself."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    persona: Text = DEFAULT_PERSONA
    timezone: Annotated[str, AfterValidator(_known_zone)] = "UTC"
    model: str | None = None
    """A `provider:name` or "none" in place of the manager's model."""
    retention_days: PositiveInt | None = None
    commands: bool = True
    group_memory: Literal["shared", "per_member"] = "shared"
    group_instructions: bool = True
    """Whether what a member asks of the bot for everyone is on the other members' cards."""
    language: Annotated[str, AfterValidator(_language_code)] = "pt"
    bot_names: Annotated[list[Name], NoDecode, BeforeValidator(_comma_separated)] = []
    memory_tokens: NonNegativeInt | None = None
    """The most that a prompt recalls. Unset, it depends on whether the model can search for more."""
    enrich_listened: bool = False
    background_tokens_per_day: NonNegativeInt | None = None
    """For a whole hub. Past it, memory goes on without a model until the hub's next midnight."""
    redact_patterns: dict[str, str] = {}
    """A hub's are added to the manager's."""
    redact_disabled: Annotated[list[str], NoDecode, BeforeValidator(_comma_separated)] = []
    owner: Annotated[Id | None, BeforeValidator(_as_an_id)] = None
    """The user id of whoever is alerted when a customer asks for a person."""
    handover_minutes: Annotated[int, Field(ge=1, le=525_600)] = 60
    """How long the bot stays silent after a hand-over, and after each of the owner's answers."""
    reminders_per_person: NonNegativeInt = 20
    """In each chat. With 0, the model has no tool for them."""

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)


class McpServer(Input):
    """A server whose tools a hub's model may call: at a `url`, or started by a `command`."""

    url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    command: Annotated[list[str], Field(min_length=1)] | None = None
    token_env: str | None = None
    """The variable that holds its bearer token. A command gets that variable too."""
    tools: list[str] | None = None
    """The names of the tools to offer. Unset, all are."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.url is None) == (self.command is None):
            raise ValueError("give either url or command")
        return self


ChannelTables = Annotated[list[dict[str, Any]], BeforeValidator(_one_or_several)]


class Hub(Profile):
    """A hub as `akira.toml` or the `hubs` setting describes it. Its channels read their own tables."""

    documents: Annotated[list[Path], BeforeValidator(_one_or_several)] = []
    tools: list[Any] = []
    """Each a tool, a documented function, or the `module:name` of one."""
    mcp: dict[str, McpServer] = {}
    tool_timeout: PositiveFloat = 30
    telegram: ChannelTables = []
    evolution: ChannelTables = []
    whatsapp: ChannelTables = []
    # These hold for each of its channels.
    burst_seconds: float | None = None
    burst_max_seconds: float | None = None
    backlog_seconds: float | None = None
    pause_seconds: float | None = None
    turns_per_hour: int | None = None
    turns_per_day: int | None = None
    allowed_chats: list[str | int] | None = None


class Settings(Profile):
    """Everything that a manager can be told."""

    database: str = Field(default_factory=lambda: str(user_data_path("akira") / "akira.db"))
    database_per_hub: bool = False
    checkpoints_kept: PositiveInt = 1
    lock_timeout: PositiveFloat = 120

    model: Any = None
    fallback_model: Any = "none"
    summary_model: Any = None
    embeddings: Any = None
    allowed_models: ModelNames = frozenset()
    model_retries: Annotated[int, Field(ge=0, le=10)] = 2
    model_timeout: PositiveFloat = 60

    tools: Annotated[list[Any], AfterValidator(as_tools)] = []
    specialists: list[InstanceOf[Specialist]] = []
    memory_tool: bool = True
    tool_rounds: PositiveInt = 5

    window_size: PositiveInt = 100
    verbatim_size: PositiveInt = 15
    prompt_tokens: PositiveInt = 5300
    recall_limit: NonNegativeInt | None = None

    summary_every: PositiveInt = 5
    digest_every: PositiveInt = 30
    episode_silence: PositiveFloat = 1800
    archive_after_days: PositiveInt = 548
    fact_tags: dict[str, list[str]] = {}
    background_workers: PositiveInt = 4

    config: Path | None = None
    """The file that describes the hubs. Unset, it is `akira.toml` if the working folder has one."""
    hubs: dict[Id, Hub] = {}

    @property
    def input_tokens(self) -> int:
        """The most that a model is sent. A turn's lookups may add about as much again as its prompt holds."""
        return self.prompt_tokens * (2 if self.memory_tool else 1)

    @model_validator(mode="after")
    def _verbatim_fits(self) -> Self:
        if "verbatim_size" in self.model_fields_set and self.verbatim_size > self.window_size:
            raise ValueError("verbatim_size: must not be larger than window_size")
        return self


DOTENV = Path(".env")
_OURS = re.compile(r"AKIRA_|MISTRAL_", re.IGNORECASE)
_WELL_FORMED = re.compile(r"[\w.]+", re.ASCII)


class _Sources(BaseSettings, Settings):
    model_config = SettingsConfigDict(env_prefix="AKIRA_", env_ignore_empty=True, extra="ignore")


def load_settings(**given: Any) -> Settings:
    for name in given.keys() - Settings.model_fields.keys():
        hint = "".join(f"; did you mean {near}?" for near in get_close_matches(name, Settings.model_fields, n=1))
        raise InputError(f"{name}: no such setting{hint}")
    given = {name: value for name, value in given.items() if value is not None}
    if isinstance(given.get("database"), os.PathLike):
        given["database"] = os.fspath(given["database"])
    hubs, encoding = given.pop("hubs", {}), _dotenv()[1]
    try:
        with naming_the_field():
            settings = _Sources(**given, _env_file=DOTENV, _env_file_encoding=encoding)
    except SettingsError as error:
        raise InputError(f"{error}: it must be JSON") from None
    path = settings.config or (Path(FILE) if Path(FILE).is_file() else None)
    described = _described(Deployment(path)) if path else {}
    for name, own in checked("hubs", dict[Id, dict[str, Any]], hubs).items():
        from_file = described[name].model_dump(exclude_unset=True) if name in described else {}
        described[name] = checked(f"hubs: {name}", Hub, from_file | own)
    return settings.model_copy(update={"config": path and path.absolute(), "hubs": described})


def _described(file: Deployment) -> dict[str, Hub]:
    hubs = {}
    for name, table in file.hubs.items():
        if not isinstance(table, dict) or not name.strip():
            file.refuse(["hubs", name], "write a table for each hub, such as [hubs.shop]")
        file.refuse_unknown(["hubs", name], table, Hub.model_fields)
        try:
            hub = Hub(**table)
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            reason = "no such key" if first["type"] == "extra_forbidden" else first["msg"].removeprefix("Value error, ")
            file.refuse(["hubs", name, *first["loc"]], reason)
        hubs[name] = hub.model_copy(
            update={"documents": [file.path.absolute().parent / each.expanduser() for each in hub.documents]}
        )
    return hubs


def variable(name: str) -> str | None:
    """A provider's variable, from the environment or else `.env`. The environment itself is never changed."""
    return os.environ.get(name) or dotenv_values(stream=io.StringIO(_dotenv()[0])).get(name) or None


def _dotenv() -> tuple[str, str]:
    """The text and encoding of `.env`."""
    try:
        raw = DOTENV.read_bytes() if DOTENV.is_file() else b""
        encoding = encoding_of(raw) if raw else "utf-8"
        text = raw.decode(encoding)
    except OSError as error:
        raise InputError(f"{DOTENV}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{DOTENV}: save it as UTF-8") from None
    if "\0" in text:
        raise InputError(f"{DOTENV}: save it as UTF-8")
    # The parser passes over a line that it cannot read. Other programs' lines may be; ours must not.
    for line in parse_stream(io.StringIO(text)):
        unread = line.error or (line.key is not None and (line.value is None or not _WELL_FORMED.fullmatch(line.key)))
        if unread and _OURS.search(line.original.string):
            raise InputError(f"{DOTENV}, line {line.original.line}: write it as NAME=value")
    return text, encoding


MIB = 1024 * 1024
UNVERIFIED = "unverified:"
"""How the id of a sender begins who is known only by a display name. Such a sender has no memory commands."""


class ServiceSettings(Input):
    rate_limit: NonNegativeInt = 1200
    listen_rate_limit: NonNegativeInt = 12_000
    max_requests: Annotated[int, Field(ge=2)] = 512
    max_body: PositiveInt = 2 * MIB
    max_upload: PositiveInt = 32 * MIB
    drain_seconds: NonNegativeInt = 20
    allowed_models: ModelNames = frozenset()
    metrics_token: SecretStr | None = None
    bridge_max_age: NonNegativeFloat = 3600
    bridge_bare_reset: bool = False


def load_service_settings(**given: Any) -> ServiceSettings:
    """Keywords override `AKIRA_*` variables, which override `.env`."""
    found = {name: variable(f"AKIRA_{name.upper()}") for name in ServiceSettings.model_fields}
    chosen = {name: value for source in (found, given) for name, value in source.items() if value is not None}
    return ServiceSettings(**chosen)
