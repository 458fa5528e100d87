"""Live chat on Telegram and WhatsApp: one inbox and outbox, and a small adapter for each platform."""

from akira.channels.channel import Channel
from akira.channels.configured import check_channels
from akira.channels.evolution import Evolution
from akira.channels.hooks import Describer, Transcriber
from akira.channels.polling import poll
from akira.channels.telegram import Telegram
from akira.channels.whatsapp import WhatsApp

__all__ = ["Channel", "Describer", "Evolution", "Telegram", "Transcriber", "WhatsApp", "check_channels", "poll"]
