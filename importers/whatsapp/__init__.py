"""WhatsApp's "Export chat" text, from Android and iOS in any locale."""

from akira.importers.whatsapp.reader import open_whatsapp

__all__ = ["open_whatsapp"]
