"""Options and output that the commands share. Heavy imports wait until a command runs, to keep `--help` quick."""

import json
import re
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from akira.manager import ChatManager
    from akira.state.inputs import Conversation

DEFAULT_USER = "me"

Database = Annotated[
    str | None,
    typer.Option(help="A SQLite path or PostgreSQL URL. Default: AKIRA_DATABASE, or akira.db in your data folder."),
]
User = Annotated[str, typer.Option(help="The user's id.")]
Group = Annotated[str | None, typer.Option(help="The group's id. Without it, the user's private chat.")]
Hub = Annotated[str, typer.Option(help="The tenant.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

# Control characters and direction overrides could repaint or reorder the terminal.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def open_manager(database: str | None, **settings: Any) -> "ChatManager":
    from akira.manager import ChatManager

    return ChatManager(**settings) if database is None else ChatManager(database=database, **settings)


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
