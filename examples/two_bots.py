"""One server for a shop on WhatsApp and a club on Telegram, each with its own hub and persona, and a tool.

The tokens come from the AKIRA_WHATSAPP_* and AKIRA_TELEGRAM_* variables. Run: uvicorn --factory examples.two_bots:app
"""

from fastapi import FastAPI

from akira import ChatManager, create_app
from akira.channels import Telegram, WhatsApp


def opening_hours() -> str:
    """When we are open."""
    return "Monday to Saturday, 9:00 to 18:00"


def app() -> FastAPI:
    chat = ChatManager(database="bots.db", tools=[opening_hours], bot_names=["Akira"])
    chat.configure(hub="shop", persona="You are the assistant of a shop that sells bags. Be brief.")
    chat.configure(hub="club", persona="You are the secretary of a chess club. Be cheerful.")
    return create_app(chat, channels=[WhatsApp(hub="shop"), Telegram(hub="club", burst_seconds=1)])
