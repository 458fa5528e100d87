"""`akira inspect`: what the bot has in mind about a conversation."""

from typing import TYPE_CHECKING, Annotated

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

if TYPE_CHECKING:
    from rich.table import Table

    from akira.state.results import StoredMessage
    from akira.state.summary import MentalSummary

LONGEST_CELL = 300

commands = typer.Typer()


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
