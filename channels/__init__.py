"""Live chat on Telegram and WhatsApp: one inbox and outbox, and a small adapter for each platform."""

from akira.channels.channel import Channel, Deleted, Edited, Origin, OwnerSaid, Receipt, Said, matches
from akira.channels.client import Client, PlatformError
from akira.channels.configured import check_channels
from akira.channels.evolution import Evolution
from akira.channels.formatting import Part, render
from akira.channels.hooks import Describer, Transcriber
from akira.channels.polling import poll
from akira.channels.settings import ChannelSettings
from akira.channels.telegram import Telegram
from akira.channels.whatsapp import WhatsApp

__all__ = [
    "Channel",
    "ChannelSettings",
    "Client",
    "Deleted",
    "Describer",
    "Edited",
    "Evolution",
    "Origin",
    "OwnerSaid",
    "Part",
    "PlatformError",
    "Receipt",
    "Said",
    "Telegram",
    "Transcriber",
    "WhatsApp",
    "check_channels",
    "matches",
    "poll",
    "render",
]
