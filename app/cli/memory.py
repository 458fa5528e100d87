"""`akira recall`, `card`, `inspect` and `mcp`: what the bot has in mind, without a turn."""

from typing import TYPE_CHECKING, Annotated, get_args

import typer

from akira.cli.common import (
    DEFAULT_USER,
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

EMPTY = "This conversation has no messages. Check --user, --group, --hub and --database."

commands = typer.Typer()


@commands.command()
def recall(
    query: Annotated[str, typer.Argument(help="A question or some words. It may name a speaker or a date.")],
    user: User = DEFAULT_USER,
    group: Group = None,
    hub: Hub = "default",
    limit: Annotated[int, typer.Option(min=1, help="The most items to show.")] = 5,
    database: Database = None,
    as_json: AsJson = False,
) -> None:
    """Search memory, best first. Unlike `ask`, it stores nothing."""
    from akira.state.inputs import check_text
    from akira.state.results import MemoryKind

    asker, query = conversation(user, group, hub), check_text("query", query)
    with open_manager(database) as chat:
        # An episode repeats its messages, so one is shown only where nothing else is found.
        kinds = [kind for kind in get_args(MemoryKind) if kind != "episode"]
        found = chat.recall(asker, query, limit=limit, kinds=kinds) or chat.recall(asker, query, limit=limit)
        is_empty = not chat.history(asker, limit=1)
        with chat.engine.existing(hub).reading(asker) as (_, scope):
            zone = scope.profile.zone
    if as_json:
        print_json(found)
        return
    for item in found:
        day = f"{item.at.astimezone(zone):%Y-%m-%d}  " if item.at else ""
        source = item.author or ("bot" if item.kind == "message" else item.kind)
        source = f"noted from {item.author or 'bot'}" if item.kind == "note" else source
        print(printable(day + " ".join(f"{source}: {item.text}".split())))
    if not found:
        print(EMPTY if is_empty else "Nothing found.")


@commands.command()
def card(
    user: User = DEFAULT_USER,
    group: Group = None,
    hub: Hub = "default",
    reword: Annotated[tuple[str, str] | None, typer.Option(metavar="ID TEXT", help="Give a line a new text.")] = None,
    remove: Annotated[str | None, typer.Option(metavar="ID", help="Take a line off. Its message stays.")] = None,
    database: Database = None,
    as_json: AsJson = False,
) -> None:
    """Show or correct the card: the lines that are in every prompt of a conversation."""
    chosen = conversation(user, group, hub)
    with open_manager(database) as chat:
        if reword is not None:
            chat.edit_card(chosen, *reword)
        if remove is not None:
            chat.edit_card(chosen, remove, None)
        lines, is_empty = chat.card(chosen), not chat.history(chosen, limit=1)
    if as_json:
        print_json(lines)
        return
    for line in lines:
        print(printable(f"{line.id}  {line.kind}  " + " ".join(f"{line.author or 'bot'}: {line.text}".split())))
    if not lines:
        print(EMPTY if is_empty else "The card has no lines.")


@commands.command()
def mcp(user: User, group: Group = None, hub: Hub = "default", database: Database = None) -> None:
    """Serve one conversation's memory to an MCP client, over standard input and output."""
    from akira.mcp_server import build_server

    chosen = conversation(user, group, hub)
    with open_manager(database) as chat:
        build_server(chat, lambda _: chosen).run("stdio")


if TYPE_CHECKING:
    from rich.table import Table

    from akira.state.results import StoredMessage
    from akira.state.summary import MentalSummary

LONGEST_CELL = 300


@commands.command()
def inspect(
    user: User = DEFAULT_USER,
    group: Group = None,
    hub: Hub = "default",
    limit: Annotated[int, typer.Option(min=1, help="How many of the latest messages to show.")] = 30,
    database: Database = None,
    as_json: AsJson = False,
) -> None:
    """Show a conversation's mental summary, and its history with topics."""
    from rich.console import Console

    chosen = conversation(user, group, hub)
    with open_manager(database, model="none", summary_model="none", embeddings="none") as chat:
        summary, history = chat.summary(chosen), chat.history(chosen, limit=limit)
    if as_json:
        print_json({"conversation": chosen.id, "summary": summary, "history": history})
    elif not history:
        print("This conversation has no messages. Check --user, --group, --hub and --database.")
    else:
        # Users' text must not be read as Rich's markup.
        console = Console(markup=False, emoji=False, highlight=False)
        console.print(_summary_table(summary))
        console.print(_history_table(history))


def _summary_table(summary: "MentalSummary") -> "Table":
    from rich.table import Table

    table = Table("Field", "Value", title="Mental summary", show_header=False)
    table.columns[1].overflow = "fold"
    for name, value in summary.model_dump().items():
        if value:
            table.add_row(name.replace("_", " "), printable("\n".join(value) if isinstance(value, list) else value))
    return table


def _history_table(history: "list[StoredMessage]") -> "Table":
    from rich.table import Table

    table = Table("Sent (UTC)", "Speaker", "Message", "Topic", "Rel.", title="History", caption="* changed the topic")
    for column in table.columns:
        column.overflow = "fold"
    for message in history:
        text = message.text if len(message.text) <= LONGEST_CELL else f"{message.text[:LONGEST_CELL]}…"
        cells = [
            f"{message.sent_at:%Y-%m-%d %H:%M}",
            message.name or message.author or "bot",
            text or f"({message.kind})",
            f"{'* ' if message.topic_changed else ''}{message.topic or ''}",
            "" if message.relevance is None else f"{message.relevance:.1f}",
        ]
        table.add_row(*map(printable, cells))
    return table
