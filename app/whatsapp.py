"""WhatsApp ids. The code lies lower, in `language`, because the channels need it too."""

from akira.language.whatsapp_ids import GROUP, is_nobody, whatsapp_id

__all__ = ["GROUP", "is_nobody", "whatsapp_id"]
