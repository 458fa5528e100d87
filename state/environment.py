"""Where settings come from: keywords override `AKIRA_*` variables, which override `.env`."""

import io
import os
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from dotenv import dotenv_values
from dotenv.parser import parse_stream
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from akira.state.encodings import encoding_of
from akira.state.errors import InputError, naming_the_field
from akira.state.settings import Settings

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
    encoding = _dotenv()[1]
    try:
        with naming_the_field():
            return _Sources(**given, _env_file=DOTENV, _env_file_encoding=encoding)
    except SettingsError as error:
        raise InputError(f"{error}: it must be JSON") from None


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
