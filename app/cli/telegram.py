"""`akira telegram`."""

import signal
import sys
from contextlib import suppress
from typing import Annotated

import typer

from akira.cli.chat import Model
from akira.cli.common import Database, open_manager, printable

commands = typer.Typer()


@commands.command()
def telegram(
    hub: Annotated[
        str | None, typer.Option(help="The tenant. Default: AKIRA_TELEGRAM_HUB, AKIRA_HUB, or default.")
    ] = None,
    webhook: Annotated[
        str | None,
        typer.Option(help="Do not poll: have Telegram call this address, /channels/telegram of `akira serve`."),
    ] = None,
    database: Database = None,
    model: Model = None,
) -> None:
    """Answer on Telegram, as the bot of AKIRA_TELEGRAM_TOKEN."""
    from akira.channels import Telegram, poll

    channel = Telegram(hub=hub)
    channel.check()
    name = printable(f"@{channel.me.get('username')}")
    if webhook is not None:
        channel.set_webhook(webhook)
        print(f"Telegram now sends the messages of {name} to that address.")
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as Ctrl-C: the replies under way are finished
    with open_manager(database, model=model) as chat, suppress(KeyboardInterrupt):
        print(f"Answering as {name}. Ctrl-C stops.", file=sys.stderr)
        poll(chat, channel)
