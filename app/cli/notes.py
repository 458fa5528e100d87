"""`akira notes`, `akira enrich` and `akira usage`: what a model has noted, having it note more, and what it costs."""

import sys
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from akira.cli.common import (
    DEFAULT_USER,
    AnyHub,
    AsJson,
    Database,
    Group,
    Hub,
    User,
    conversation,
    open_manager,
    print_json,
    printable,
)

if TYPE_CHECKING:
    from akira.manager import ChatManager
    from akira.memory.services import Services

NO_MODELS = {"model": "none", "summary_model": "none", "embeddings": "none"}
INTERRUPTED = 130
SECONDS_BETWEEN_LOOKS = 1.0

commands = typer.Typer()


@commands.command()
def notes(
    user: User = DEFAULT_USER,
    group: Group = None,
    hub: Hub = "default",
    limit: Annotated[int, typer.Option(min=1, help="How many of the latest notes to show.")] = 100,
    database: Database = None,
    as_json: AsJson = False,
) -> None:
    """Show the notes that a model has written on a chat, with their source messages."""
    with open_manager(database, **NO_MODELS) as chat:
        found = chat.notes(conversation(user, group, hub), limit=limit)
    if as_json:
        print_json(found)
        return
    for note in found:
        about = f"{note.id} {note.said_at:%Y-%m-%d} {note.kind}, from {note.author or 'the bot'}"
        replaced = f"; replaced by {note.replaced_by}" if note.replaced_by else ""
        print(printable(" ".join(f"{about}: {note.text} (messages {', '.join(note.sources)}{replaced})".split())))
    if not found:
        print("This chat has no notes. A model writes them when a sitting closes; `akira enrich` does old ones.")


@commands.command()
def enrich(
    hub: Hub = "default",
    group: Annotated[str | None, typer.Option(help="Only this group.")] = None,
    user: Annotated[str | None, typer.Option(help="Only this user's private chat.")] = None,
    model: Annotated[
        str | None, typer.Option(help="provider:name. Default: AKIRA_SUMMARY_MODEL, or else AKIRA_MODEL.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before spending.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what it would cost.")] = False,
    database: Database = None,
) -> None:
    """Have a model write notes for imported and old history. Run it again to go on after a stop."""
    from akira.memory.notes import enriching
    from akira.state.errors import InputError

    # No model is open yet, so nothing is spent before the answer, not even on what an earlier run left queued.
    with open_manager(database, **NO_MODELS) as chat:
        services = chat.engine.services(hub)
        rooms = _rooms(services, hub, group, user)
        cost = enriching.backlog(services, rooms)
    if not cost.messages:
        print("Every closed sitting has been read already.")
        return
    print(
        f"{cost.messages:,} messages in {cost.sittings:,} sittings have no notes. All would be sent to the model: "
        f"about {cost.calls:,} calls, {cost.input_tokens:,} input tokens and {cost.output_tokens:,} output tokens."
    )
    if dry_run:
        return
    if not yes and not sys.stdin.isatty():
        raise InputError("add --yes to go on")
    if not yes:
        typer.confirm("Go on?", abort=True)
    with open_manager(database, **({"summary_model": model} if model else {})) as chat:
        services = chat.engine.services(hub)
        if services.models.background is None:
            raise InputError("there is no model to call: give --model, or set AKIRA_MODEL")
        enriching.start(services, rooms)
        try:
            _wait(chat, services, rooms, cost.messages)
        except KeyboardInterrupt:
            chat.shutdown(timeout=0)
            print("Interrupted. Run the same command again to go on.", file=sys.stderr)
            raise typer.Exit(INTERRUPTED) from None
        _conclude(services, hub, cost.messages, enriching.backlog(services, rooms).messages)


@commands.command()
def usage(
    hub: AnyHub = None,
    days: Annotated[int, typer.Option(min=1, max=36_500, help="How many days to add up, ending today.")] = 30,
    database: Database = None,
    as_json: AsJson = False,
) -> None:
    """Show the calls and tokens of each hub's models, for replies and for background work."""
    from rich.console import Console
    from rich.table import Table

    from akira.memory import hubs
    from akira.storage import usage as stored

    rows, paused = [], []
    with open_manager(database, **NO_MODELS) as chat:
        for services in chat.engine.all_services():
            with services.db.read() as tx:
                for name in (each for each in stored.hubs(tx) if hub in (None, each)):
                    rows += stored.since(tx, name, hubs.today(services, tx, name) - timedelta(days - 1))
                    paused += [name] if hubs.paused_until(services, tx, name) else []
    if as_json:
        print_json([row._asdict() for row in sorted(rows)])
    elif not rows:
        print("No model has used any tokens in that time.")
    else:
        table = Table("Hub", "For", "Model", "Calls", "Input", "Output", "Cached")
        for column in table.columns:
            column.overflow = "fold"
        for row in sorted(rows):
            table.add_row(*(printable(cell) if isinstance(cell, str) else f"{cell:,}" for cell in row))
        Console(markup=False, emoji=False, highlight=False).print(table)
        for name in paused:
            print(printable(f"{name} has reached today's background_tokens_per_day."))


def _rooms(services: "Services", hub: str, group: str | None, user: str | None) -> list[int]:
    from akira.state.errors import InputError
    from akira.storage import directory, removal

    if group is not None and user is not None:
        raise InputError("give --group or --user, not both")
    with services.db.read() as tx:
        if group is None and user is None:
            rooms = removal.rooms_of_hub(tx, hub)
        else:
            room, _ = directory.find(tx, conversation(user or DEFAULT_USER, group, hub))
            rooms = [room] if room else []
    if not rooms:
        raise InputError("there is no such chat. Check --hub, --group, --user and --database")
    return rooms


def _wait(chat: "ChatManager", services: "Services", rooms: list[int], total: int) -> None:
    """Until the queue is empty, or several rounds of tries in a row have got no further."""
    import threading

    from rich import progress
    from rich.console import Console

    from akira.background.model_passes import MOST_BAD_ANSWERS
    from akira.memory.notes.enriching import backlog

    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    left, stalls = total, 0
    with progress.Progress(*columns, console=Console(stderr=True)) as bar:
        task = bar.add_task("Messages read", total=total)
        while left and stalls < MOST_BAD_ANSWERS:
            # Each flush retries at once whatever has failed, so there is one for a whole round.
            before, flush = left, threading.Thread(target=chat.flush, daemon=True)
            flush.start()
            is_running = True
            while is_running:
                flush.join(SECONDS_BETWEEN_LOOKS)
                is_running, left = flush.is_alive(), backlog(services, rooms, queued=True).messages
                bar.update(task, completed=total - left)
            stalls = stalls + 1 if left >= before else 0


def _conclude(services: "Services", hub: str, total: int, left: int) -> None:
    from akira.memory import hubs
    from akira.state.errors import ModelError

    print(f"Read {max(total - left, 0):,} of {total:,} messages.")
    with services.db.read() as tx:
        is_paused = hubs.paused_until(services, tx, hub) is not None
    if left and is_paused:
        raise ModelError("the hub has reached today's background_tokens_per_day; the rest waits for tomorrow")
    if left:
        raise ModelError("the model gave no usable answer for the rest; run the same command again to retry")
