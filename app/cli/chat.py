"""`akira chat`, `ask` and `demo`: a chat in the terminal."""

import logging
import os
import signal
import socket
import sys
import webbrowser
from contextlib import chdir
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Annotated

import typer

from akira.cli.common import DEFAULT_USER, Database, Group, Hub, User, conversation, open_manager

commands = typer.Typer()

Model = Annotated[str | None, typer.Option(help='"provider:name", or "none". Default: AKIRA_MODEL.')]


@commands.command()
def chat(
    user: User = DEFAULT_USER, group: Group = None, hub: Hub = "default", database: Database = None, model: Model = None
) -> None:
    """Chat in the terminal, or pipe in one message a line. /help lists the in-chat commands."""
    from akira.cli.terminal import Terminal

    start = conversation(user, group, hub)
    with open_manager(database, model=model) as manager:
        if not Terminal(manager, start).run():
            raise typer.Exit(1)


@commands.command()
def ask(
    text: Annotated[str, typer.Argument(help="The message.")],
    user: User = DEFAULT_USER,
    group: Group = None,
    hub: Hub = "default",
    database: Database = None,
    model: Model = None,
) -> None:
    """Send one message and print the reply."""
    from akira.cli.terminal import Terminal
    from akira.state.inputs import Message

    asker, message = conversation(user, group, hub), Message(text=text)
    with open_manager(database, model=model) as manager:
        Terminal(manager, asker).say(message)


LOOPBACK = "127.0.0.1"


@commands.command()
def demo(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on; 0 takes a free one.")] = 0,
    model: Annotated[str, typer.Option(help='"provider:name" has a model write the replies.')] = "none",
    browser: Annotated[bool, typer.Option(help="Open the inspector in your browser.")] = True,
) -> None:
    """Explore two invented chats in the inspector. It needs no key, and its database goes when you stop it."""
    import uvicorn

    from akira.demo import CHATS, load
    from akira.http import create_app
    from akira.http.inspector.data import Suggestion
    from akira.manager import ChatManager
    from akira.models.providers import open_chat_model
    from akira.state.settings import Settings

    logging.getLogger("akira.storage.sqlite").setLevel(logging.ERROR)  # advice on durability is idle here
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # so that the folder is removed then too
    writer = open_chat_model("--model", model, Settings().model_timeout) or "none"  # its key may be in .env
    # A developer's own settings, such as a retention period, must not reach the demo: neither these nor .env's.
    for name in [name for name in os.environ if name.upper().startswith("AKIRA_")]:
        del os.environ[name]
    with (
        _listening(port) as listener,
        TemporaryDirectory(prefix="akira-demo-") as folder,
        chdir(folder),
        ChatManager(database="demo.db", model=writer, summary_model="none", embeddings="none") as chat,
    ):
        print("Loading two invented chats…", file=sys.stderr)
        load(chat, Path(folder), datetime.now(UTC))
        app = create_app(chat, channels=[])
        app.state.suggestions = [Suggestion(each.asker, text) for each in CHATS for text in each.questions]
        url = f"http://{LOOPBACK}:{listener.getsockname()[1]}/inspector"
        print(f"The demo is at {url}\nIts people are invented. Ctrl-C stops it and deletes its database.")
        for each in CHATS:
            print(f"\nAsk in {each.asker.group or f'the chat of {each.asker.user}'}:", *each.questions, sep="\n  ")
        sys.stdout.flush()
        if browser:
            Thread(target=webbrowser.open, args=[url], daemon=True).start()  # some browsers do not return
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def _listening(port: int) -> socket.socket:
    from akira.state.errors import InputError

    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(f"--port {port}: cannot listen there: {error.strerror}") from None
