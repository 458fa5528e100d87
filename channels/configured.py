"""The channels that `akira.toml` and the `AKIRA_*` variables set up."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from typing import NoReturn, TypeVar

from akira.channels.bot import check_together
from akira.channels.channel import Channel
from akira.channels.client import PlatformError
from akira.channels.evolution import Evolution
from akira.channels.settings import ChannelSettings
from akira.channels.telegram import Telegram
from akira.channels.whatsapp import WhatsApp
from akira.state.deployment import Deployment
from akira.state.errors import InputError
from akira.state.settings import Hub, Settings, load_settings, variable

C = TypeVar("C", bound=Channel)
SECRETS = ("token", "secret", "key", "app_secret", "verify_token")
KINDS: tuple[type[Channel], ...] = (Telegram, Evolution, WhatsApp)


@dataclass(frozen=True, slots=True)
class ChannelCheck:
    name: str
    hub: str | None
    fault: str | None = None
    """What is wrong, and what to do about it."""
    warnings: tuple[str, ...] = ()


def configured(settings: Settings) -> list[Channel]:
    """A channel that is set up only in part raises InputError, which names what is missing."""
    return [make() for _, make in _makers(settings)]


def described(settings: Settings, kind: type[C]) -> list[C]:
    return [_described(settings, kind, *each) for each in _tables(settings, kind)]


def check_channels(settings: Settings | None = None) -> list[ChannelCheck]:
    """Try the settings and the token of each channel that is set up."""
    checks: list[ChannelCheck] = []
    sound: list[Channel] = []
    for name, make in _makers(settings or load_settings()):
        hub, fault, warnings = None, None, []
        try:
            channel = make()
            name, hub = channel.name, channel.settings.hub
            with closing(channel.client):
                check_together([*sound, channel])
                sound.append(channel)
                warnings = channel.check()
        except InputError as error:
            fault = str(error)
        except PlatformError as error:
            fault = f"{error}: check the network and AKIRA_{channel.kind.upper()}_URL"
        checks.append(ChannelCheck(name, hub, fault, tuple(warnings)))
    return checks


def _makers(settings: Settings) -> Iterator[tuple[str, Callable[[], Channel]]]:
    """Where a hub describes a channel of some kind, that kind's variables only give the defaults."""
    for kind in KINDS:
        tables = _tables(settings, kind)
        yield from ((kind.kind, partial(_described, settings, kind, *each)) for each in tables)
        if not tables and _is_set_up(kind):
            yield kind.kind, kind


def _tables(settings: Settings, kind: type[Channel]) -> list[tuple[str, int]]:
    return [(hub, number) for hub, own in settings.hubs.items() for number in range(len(getattr(own, kind.kind)))]


def _described(settings: Settings, kind: type[C], hub: str, number: int) -> C:
    own, fields = settings.hubs[hub], kind.Settings.model_fields
    tables = getattr(own, kind.kind)
    table, place = dict(tables[number]), ["hubs", hub, kind.kind]
    secrets = [name for name in fields if name in SECRETS]

    def refuse(key: str, reason: str) -> NoReturn:
        if settings.config is None or hub not in (file := Deployment(settings.config)).hubs:
            raise InputError(f"{'.'.join([*place, key])}: {reason}")
        if key in Hub.model_fields and key not in tables[number]:
            file.refuse([*place[:2], key], reason)
        file.refuse([*place, *[number] * isinstance(file.hubs[hub].get(kind.kind), list), key], reason)

    known = [*(fields.keys() - {"hub", *secrets}), "name", *(f"{name}_env" for name in secrets)]
    for key in (each for each in table if each not in known):
        near = "".join(f"; did you mean {each}?" for each in get_close_matches(key.lower(), known, n=1))
        refuse(key, f"a secret stays in a variable, which {key}_env names" if key in secrets else f"no such key{near}")
    for name in (each for each in secrets if f"{each}_env" in table):
        table[name] = variable(str(table.pop(f"{name}_env"))) or refuse(f"{name}_env", "that variable is not set")
    if kind.is_one_bot:  # each has a route of its own
        table.setdefault("name", f"{kind.kind}-{re.sub(r'[^A-Za-z0-9_-]', '_', hub)}{f'-{number + 1}' * bool(number)}")
    limits = {name: getattr(own, name) for name in own.model_fields_set & fields.keys()}
    try:
        return kind(**limits | table, hub=hub)
    except InputError as error:
        key, _, reason = str(error).partition(": ")
        refuse(f"{key}_env" if key in secrets else key, reason)


def _is_set_up(kind: type[Channel]) -> bool:
    """Whether one of its own settings is given, other than one that has a default, as Telegram's address has."""
    own = {
        name: field for name, field in kind.Settings.model_fields.items() if name not in ChannelSettings.model_fields
    }
    names = [name for name, field in own.items() if field.is_required() or field.default is None]
    return any(variable(f"AKIRA_{kind.kind}_{name}".upper()) for name in names)
