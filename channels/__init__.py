"""Telegram and WhatsApp."""
