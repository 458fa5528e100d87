"""Options and output that the commands share. Heavy imports wait until a command runs, to keep `--help` quick."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from akira.manager import ChatManager
    from akira.state.inputs import Conversation

DEFAULT_USER = "me"


def _or_variable(context: typer.Context, given: str | None) -> str | None:
    """Typer's own `envvar` would miss `.env`."""
    from akira.state.settings import variable

    source = context.get_parameter_source("hub")
    return given if source and source.name == "COMMANDLINE" else variable("AKIRA_HUB") or given


Database = Annotated[
    str | None,
    typer.Option(help="A SQLite path or PostgreSQL URL. Default: AKIRA_DATABASE, or akira.db in your data folder."),
]
User = Annotated[str, typer.Option(help="The user's id.")]
Group = Annotated[str | None, typer.Option(help="The group's id. Without it, the user's private chat.")]
Hub = Annotated[
    str, typer.Option(help="The tenant. Default: AKIRA_HUB, or default.", callback=_or_variable, show_default=False)
]
AnyHub = Annotated[
    str | None, typer.Option(help="Only this tenant. Default: AKIRA_HUB, or all.", callback=_or_variable)
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

# Control characters and direction overrides could repaint or reorder the terminal.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def open_manager(database: str | None, **settings: Any) -> "ChatManager":
    from akira.manager import ChatManager

    return ChatManager(**settings) if database is None else ChatManager(database=database, **settings)


def existing_location(database: str | None) -> str:
    """Under a mistyped path, a new database would be made, and then reported as erased or backed up."""
    from akira.state.settings import load_settings

    location = load_settings().database if database is None else database
    if "://" not in location and not Path(location).expanduser().exists():
        raise typer.BadParameter(f"there is no database at {location}", param_hint="--database")
    return location


def conversation(user: str, group: str | None, hub: str) -> "Conversation":
    from akira.state.inputs import Conversation

    return Conversation(user=user, group=group, hub=hub)


def printable(text: str) -> str:
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def print_json(value: Any) -> None:
    """Dataclasses, pydantic models and times included."""
    from pydantic_core import to_jsonable_python

    text = json.dumps(to_jsonable_python(value), ensure_ascii=False)
    print(_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


if TYPE_CHECKING:
    from akira.state.reports import Progress

INTERRUPTED = 130


@contextmanager
def progress_bar(doing: str) -> Iterator["Progress"]:
    """On standard error, and only where that is a terminal."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(doing, total=None)
        try:
            yield lambda done, total: bar.update(task, completed=done, total=total)
        except KeyboardInterrupt:
            console.print("Interrupted. Run the same command again to do the rest.")
            raise typer.Exit(INTERRUPTED) from None
