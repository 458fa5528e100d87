"""The checks of `akira doctor`. Each part is tried by itself, so that one fault hides no other."""

import io
import re
import wave
from base64 import b64decode
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import filterfalse
from typing import Literal, NamedTuple

from langchain_core.messages import HumanMessage

from akira.channels.configured import check_channels
from akira.channels.hooks import hooks_from_environment
from akira.memory.knowledge.loading import Batch
from akira.memory.services import Redactors
from akira.models.calls import Call
from akira.models.embeddings import open_embedder
from akira.models.hub_tools import HubTools
from akira.models.providers import MISTRAL, PROVIDERS, Provider, default_model, open_chat_model, split_name
from akira.models.requests import Abilities, Request
from akira.state.errors import AkiraError
from akira.state.metrics import Metrics
from akira.state.settings import Settings, load_service_settings, load_settings, variable
from akira.storage import chats, directory, keys, locations, vectors
from akira.storage.locations import is_postgres, is_upgrade_due, open_database

WAIT = 20.0
"""Seconds that a model gets, at most."""

_BLANK_PICTURE = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAEAAAABAAQAAAACCEkxzAAAAD0lEQVR42mNgGAWjgHwAAAJAAAHgTR1EAAAAAElFTkSuQmCC"
)
_URL_PASSWORD = re.compile(r"(?<=://)[^/\s]+@")


class Finding(NamedTuple):
    verdict: Literal["ok", "off", "warn", "FAIL"]
    part: str
    state: str
    advice: str = ""


def check_all(**given: str | None) -> Iterator[Finding]:
    """`given` are settings. A provider's error may quote what it was given, so keys are taken out of every finding."""
    try:
        settings = load_settings(**given)
        load_service_settings()
    except AkiraError as error:
        advice = "" if ".toml" in str(error) else "Correct that AKIRA_ variable, in the environment or in .env."
        yield Finding("FAIL", "settings", str(error), advice)
        return
    secrets = [secret for each in PROVIDERS if (secret := (variable(each.variables.get("api_key", "")) or "").strip())]
    for finding in _findings(settings):
        state = _URL_PASSWORD.sub("", finding.state)
        for secret in secrets:
            state = state.replace(secret, "[key]")
        yield finding._replace(state=state)


def _findings(settings: Settings) -> Iterator[Finding]:
    settings = settings.model_copy(update={"model_timeout": min(settings.model_timeout, WAIT), "model_retries": 0})
    model = default_model() if settings.model is None else settings.model
    embedded_by: set[str] = set()
    try:
        yield from _database(settings, embedded_by)
    except AkiraError as error:
        needs = "a server that is up, with its password" if is_postgres(settings.database) else "a file you may write"
        yield Finding("FAIL", "database", str(error), f"AKIRA_DATABASE must name {needs}.")
    advice = "Set MISTRAL_API_KEY, or AKIRA_MODEL=provider:name, to have replies and notes written."
    yield _model(settings, "model", model) or Finding("off", "model", "none: replies quote memory", advice)
    for name in ("fallback_model", "summary_model"):
        if (spec := getattr(settings, name)) not in (None, model) and (finding := _model(settings, name, spec)):
            yield finding
    yield _embedder(settings, model, embedded_by)
    yield from _media_hooks(settings.model_timeout)
    for hub in settings.hubs:
        yield from _hub(settings, hub)
    yield from _channels(settings)


def _database(settings: Settings, embedded_by: set[str]) -> Iterator[Finding]:
    """Adds to `embedded_by` the models of the stored vectors."""
    on_server = is_postgres(settings.database)
    if is_upgrade_due(settings.database):
        advice = "Stop that release and copy the database: any other command of this one upgrades it for good."
        yield Finding("warn", "database", "an earlier release wrote it", advice)
        return
    with closing(open_database(settings.database, settings, redact=str)) as database, database.write() as tx:
        embedded_by.update(model for _, model in vectors.rooms_by_model(tx))
        access = "needs an API key" if keys.are_required(tx) else "serves this machine only, or only its webhooks"
    place = "PostgreSQL" if on_server else settings.database
    yield Finding("ok", "database", f"{place} can be written; `akira serve` {access}")
    yield from _limits(settings)


def _limits(settings: Settings) -> Iterator[Finding]:
    own = locations.of_hubs(settings.database) if settings.database_per_hub else []
    for location in filterfalse(is_upgrade_due, [settings.database, *own]):
        with closing(open_database(location, settings, redact=str)) as database, database.read() as tx:
            over = chats.hubs_over_limit(tx, datetime.now(UTC).date() - timedelta(days=1))
            outranked = {
                hub: sorted(own.model_fields_set & directory.settings_in_force(tx, hub, None).keys())
                for hub, own in settings.hubs.items()
            }
        for hub, names in (each for each in outranked.items() if each[1]):
            state = f"stored settings outrank the file's: {', '.join(names)}"
            yield Finding(
                "warn", f"hub {hub}", state, "To let the file rule, unset them with `configure` or PATCH /v1/settings."
            )
        for hub, day, limit in over:
            state = f"the hub {hub} passed its {limit:,} turns on {day}, and then only remembered messages"
            yield Finding("warn", "channels", state, "If that was real use, raise AKIRA_TURNS_PER_DAY.")


def _model(settings: Settings, name: str, spec: str) -> Finding | None:
    """None where the setting is "none"."""
    try:
        model = open_chat_model(name, spec, settings.model_timeout)
        if model is None:
            return None
        request = Request(purpose="reply", messages=[HumanMessage("Say OK.")])
        Call([model], lambda *_: request, settings, Metrics(), Abilities()).run()
    except AkiraError as error:
        return Finding("FAIL", name, str(error), _what_to_check(name, spec))
    return Finding("ok", name, f"{spec} answers")


def _embedder(settings: Settings, model: str, embedded_by: set[str]) -> Finding:
    try:
        embedder = open_embedder(
            settings.embeddings, chat_is_mistral=_provider(model) == MISTRAL, timeout=settings.model_timeout
        )
        if embedder is None:
            advice = "To recall by meaning too, install akira-memory[local] and set AKIRA_EMBEDDINGS=local."
            return Finding("off", "embeddings", "none: recall goes by words", advice)
        embedder.documents(["Akira"])
    except AkiraError as error:
        return Finding("FAIL", "embeddings", str(error), _what_to_check("embeddings", settings.embeddings or model))
    if others := sorted(embedded_by - {embedder.name}):
        state = f"{embedder.name} answers, but stored vectors come from {', '.join(others)}"
        return Finding("warn", "embeddings", state, "Run `akira reindex` for each hub.")
    return Finding("ok", "embeddings", f"{embedder.name} answers")


def _media_hooks(timeout: float) -> Iterator[Finding]:
    """The transcriber gets a second of silence, and the vision model a blank picture."""
    for kind, part, variables, sample, media_type in (
        ("audio", "transcriber", "AKIRA_TRANSCRIBE_MODEL, _URL and _KEY", _silence(), "audio/wav"),
        ("image", "vision model", "AKIRA_DESCRIBE_MODEL and its provider's key", _BLANK_PICTURE, "image/png"),
    ):
        try:
            if hook := hooks_from_environment(timeout, leaving_out={"audio", "image"} - {kind}).get(kind):
                hook(sample, media_type)
                yield Finding("ok", part, "it answers")
        except AkiraError as error:
            yield Finding("FAIL", part, str(error), f"Check {variables}.")


def _silence() -> bytes:
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 16_000, 0, "NONE", ""))
        sound.writeframes(bytes(32_000))
    return file.getvalue()


def _hub(settings: Settings, hub: str) -> Iterator[Finding]:
    """Its documents are read, and not stored."""
    own, part, tools = settings.hubs[hub], f"hub {hub}", HubTools(settings)
    if own.model and (finding := _model(settings, "model", own.model)):
        yield finding._replace(part=part)
    try:
        Redactors(settings, Metrics()).of(own)
        documents = Batch({}, datetime.now(UTC))
        documents.read_all([each for path in own.documents for each in documents.files_in(path)], None)
        yield Finding("ok", part, f"documents: {len(documents.names)}; tools in Python: {len(tools.in_python(hub))}")
    except AkiraError as error:
        yield Finding("FAIL", part, str(error))
    for server in tools.servers[hub]:
        try:
            yield Finding(
                "ok", part, f"the MCP server {server.name} offers {', '.join(server.list_now()) or 'no tool'}"
            )
        except AkiraError as error:
            yield Finding("FAIL", part, f"the MCP server {server.name}: {error}")


def _channels(settings: Settings) -> Iterator[Finding]:
    checks = check_channels(settings)
    if not checks:
        advice = "For Telegram, set AKIRA_TELEGRAM_TOKEN and run `akira telegram`. For WhatsApp, see .env.example."
        yield Finding("off", "channels", "none is set up", advice)
    for check in checks:
        if check.fault:
            yield Finding("FAIL", check.name, check.fault)
        else:
            yield Finding("ok", check.name, f"the token is accepted; its chats go to the hub {check.hub}")
        yield from (Finding("warn", check.name, warning) for warning in check.warnings)


def _provider(spec: str) -> Provider:
    try:
        return split_name("model", spec)[0]
    except AkiraError:
        return Provider()


def _what_to_check(setting: str, spec: str) -> str:
    key = _provider(spec).variables.get("api_key")
    return f"Check AKIRA_{setting.upper()}{f', {key}' if key else ''} and that the provider can be reached."
