"""`akira serve`, `keys`, `telegram` and `doctor`: running a bot."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from akira.cli.chat import Model
from akira.cli.common import AnyHub, AsJson, Database, Hub, conversation, open_manager, print_json, printable

if TYPE_CHECKING:
    from akira.storage.keys import ApiKey
    from akira.storage.sql import Tx

commands = typer.Typer()
key_commands = typer.Typer(help="Make, list and revoke the HTTP service's API keys.", no_args_is_help=True)
commands.add_typer(key_commands, name="keys")


@commands.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on. Beyond loopback it takes a key.")] = "127.0.0.1",
    workers: Annotated[int, typer.Option(min=1, help="Processes that share the port and the database.")] = 1,
    access_log: Annotated[bool, typer.Option(help="Log each request. Its address holds user and group ids.")] = False,
    database: Database = None,
    model: Model = None,
) -> None:
    """Serve the HTTP API, the OpenAI-compatible routes, MCP, the bridge protocol and the inspector."""
    from akira.http import serving

    given = {"AKIRA_DATABASE": database, "AKIRA_MODEL": model}
    os.environ.update({name: value for name, value in given.items() if value is not None})  # workers inherit them
    serving.serve(host, port, workers, access_log=access_log)


@key_commands.command()
def create(
    hub: Hub = "default",
    user: Annotated[str | None, typer.Option(help="Bind the key to this user's conversation.")] = None,
    group: Annotated[str | None, typer.Option(help="With --user: in this group, not their private chat.")] = None,
    name: Annotated[str | None, typer.Option(help="A note of who holds the key.")] = None,
    database: Database = None,
) -> None:
    """Print a new key for one hub, or for one conversation. From the first key on, every request needs one."""
    from akira.state.errors import InputError
    from akira.state.inputs import check_id
    from akira.storage import keys

    if user is not None:
        conversation(user, group, hub)  # checks the ids: an empty --user must not yield a key to the whole hub
    elif group is not None:
        raise InputError("--group: needs --user, since a key is bound to one user's conversation")
    hub, name = check_id("--hub", hub), name and check_id("--name", name)
    with _main_database(database) as tx:
        record, key = keys.create(tx, hub, name, datetime.now(UTC), user, group)
    print(key)
    reach = f"only the conversation of {_binding(record)}, in " if user else ""
    print(printable(f"Key {record.id} opens {reach}the hub {hub}. It cannot be shown again."), file=sys.stderr)


@key_commands.command("list")
def list_keys(
    hub: AnyHub = None,
    as_json: AsJson = False,
    database: Database = None,
) -> None:
    """List the keys: id, date, hub, name and, for a bound key, its conversation."""
    from akira.state.inputs import check_id
    from akira.storage import keys

    with _main_database(database) as tx:
        found = keys.listed(tx, hub and check_id("--hub", hub))
    if as_json:
        print_json(found)
        return
    for key in found:
        columns = [key.id, f"{key.created_at:%Y-%m-%d}", key.hub, key.name, key.user and f"({_binding(key)})"]
        print(printable("  ".join(filter(None, columns))))


@key_commands.command()
def revoke(key: Annotated[str, typer.Argument(help="The key's id, or the key.")], database: Database = None) -> None:
    """Revoke a key, at once and on every worker."""
    from akira.state.errors import InputError
    from akira.state.inputs import check_id
    from akira.storage import keys

    with _main_database(database) as tx:
        if not keys.revoke(tx, check_id("key", key)):
            raise InputError("there is no such key; `akira keys list` shows their ids")
        left = keys.listed(tx)
    print("Revoked." if left else "Revoked. With no key left, nobody is served: see `akira keys off`.")


@key_commands.command()
def off(database: Database = None) -> None:
    """Once every key is revoked, go back to serving this machine alone, without keys."""
    from akira.state.errors import InputError
    from akira.storage import keys

    with _main_database(database) as tx:
        if keys.listed(tx):
            raise InputError("there are keys still: revoke them first")
        keys.stop_requiring(tx)
    print("Requests from this machine need no key now, and all others are refused.")


def _binding(key: "ApiKey") -> str:
    return f"{key.user} in the group {key.group}" if key.group else f"{key.user} in private"


@contextmanager
def _main_database(location: str | None) -> Iterator["Tx"]:
    """Without a manager: a key must be revocable while a model cannot be opened."""
    from akira.state.settings import load_settings
    from akira.storage.locations import open_database

    settings = load_settings(database=location)
    with closing(open_database(settings.database, settings, redact=str)) as database, database.write() as tx:
        yield tx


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
    """Answer on Telegram, as the bots of akira.toml or else as that of AKIRA_TELEGRAM_TOKEN."""
    from akira.channels import Telegram
    from akira.channels.configured import described
    from akira.channels.polling import poll_all
    from akira.state.settings import load_settings

    in_file = described(load_settings(), Telegram)
    channels = [each for each in in_file if hub in (None, each.settings.hub)] if in_file else [Telegram(hub=hub)]
    if not channels:
        raise typer.BadParameter("akira.toml gives that hub no Telegram bot", param_hint="--hub")
    for channel in channels:
        channel.check()
    names = printable(", ".join(f"@{channel.me.get('username')}" for channel in channels))
    if webhook is not None:
        for channel in channels:
            base = webhook.partition("/channels/")[0].rstrip("/")
            channel.set_webhook(f"{base}/channels/{channel.name}" if in_file else webhook)
        print(f"Telegram now sends the messages of {names} to that address.")
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as Ctrl-C: the replies under way are finished
    with open_manager(database, model=model) as chat, suppress(KeyboardInterrupt):
        print(f"Answering as {names}. Ctrl-C stops.", file=sys.stderr)
        poll_all(chat, channels)


@commands.command()
def doctor(database: Database = None, model: Model = None) -> None:
    """Check the database, models, embedder and channels, and say what to do. Each model gets one tiny request."""
    from akira.checkup import check_all

    has_failed = False
    for verdict, part, state, advice in check_all(database=database, model=model):
        has_failed |= verdict == "FAIL"
        print(printable(f"{verdict:<5} {part:<15} {' '.join(state.split())}"), flush=True)
        if advice:
            print(printable(f"{'':<21} {advice}"), flush=True)
    if has_failed:
        raise typer.Exit(1)
