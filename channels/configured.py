"""The channels that the `AKIRA_*` variables set up."""

from contextlib import closing
from dataclasses import dataclass

from akira.channels.bot import check_together
from akira.channels.channel import Channel
from akira.channels.client import PlatformError
from akira.channels.evolution import Evolution
from akira.channels.settings import ChannelSettings
from akira.channels.telegram import Telegram
from akira.channels.whatsapp import WhatsApp
from akira.state.errors import InputError
from akira.state.settings import variable

KINDS: tuple[type[Channel], ...] = (Telegram, Evolution, WhatsApp)


@dataclass(frozen=True, slots=True)
class ChannelCheck:
    name: str
    hub: str | None
    fault: str | None = None
    """What is wrong, and what to do about it."""
    warnings: tuple[str, ...] = ()


def from_environment() -> list[Channel]:
    """A channel that is set up only in part raises InputError, which names what is missing."""
    return [kind() for kind in KINDS if _is_set_up(kind)]


def check_channels() -> list[ChannelCheck]:
    """Try the settings and the token of each channel that is set up."""
    checks: list[ChannelCheck] = []
    sound: list[Channel] = []
    for kind in KINDS:
        hub, fault, warnings = None, None, []
        try:
            if not _is_set_up(kind):
                continue
            channel = kind()
            hub = channel.settings.hub
            with closing(channel.client):
                check_together([*sound, channel])
                sound.append(channel)
                warnings = channel.check()
        except InputError as error:
            fault = str(error)
        except PlatformError as error:
            fault = f"{error}: check the network and AKIRA_{kind.kind.upper()}_URL"
        checks.append(ChannelCheck(kind.kind, hub, fault, tuple(warnings)))
    return checks


def _is_set_up(kind: type[Channel]) -> bool:
    """Whether one of its own settings is given, other than one that has a default, as Telegram's address has."""
    own = {
        name: field for name, field in kind.Settings.model_fields.items() if name not in ChannelSettings.model_fields
    }
    names = [name for name, field in own.items() if field.is_required() or field.default is None]
    return any(variable(f"AKIRA_{kind.kind}_{name}".upper()) for name in names)
