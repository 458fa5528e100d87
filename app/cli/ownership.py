"""`akira facts`, `forget`, `export`, `erase` and `backup`."""

import json
import os
from enum import StrEnum
from pathlib import Path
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
    from akira.manager import ChatManager
    from akira.state.ownership import Removed

commands = typer.Typer()


class Status(StrEnum):
    active = "active"
    superseded = "superseded"
    archived = "archived"


@commands.command()
def facts(
    user: User = DEFAULT_USER,
    group: Group = None,
    hub: Hub = "default",
    status: Annotated[Status, typer.Option(help="Which facts to list.")] = Status.active,
    database: Database = None,
    as_json: AsJson = False,
) -> None:
    """List what is known about a user in one room."""
    with _open(database) as chat:
        found = chat.facts(conversation(user, group, hub), status=status.value)
    if as_json:
        print_json(found)
        return
    for fact in found:
        print(
            printable(f"{fact.id:<6} {fact.said_at:%Y-%m-%d}  {' '.join(fact.text.split())}  [{', '.join(fact.tags)}]")
        )
    if not found:
        print(f"No {status.value} facts.")


@commands.command()
def forget(
    words: Annotated[list[str] | None, typer.Argument(help='A value ("Luanda") or a question ("onde moro").')] = None,
    fact_id: Annotated[str | None, typer.Option(help="An id from `akira facts`, in place of words.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count what would go.")] = False,
    user: User = DEFAULT_USER,
    group: Group = None,
    hub: Hub = "default",
    database: Database = None,
    as_json: AsJson = False,
) -> None:
    """Remove a fact, its older versions, its source messages and every copy of it."""
    if bool(words) == (fact_id is not None):
        raise typer.BadParameter("give either some words or --fact-id")
    matching = " ".join(words) if words else None
    with _open(database) as chat:
        removed = chat.forget(conversation(user, group, hub), fact_id=fact_id, matching=matching, dry_run=dry_run)
    _report(removed, "Would remove" if dry_run else "Removed", as_json)


@commands.command()
def export(
    user: User,
    hub: Hub = "default",
    output: Annotated[Path | None, typer.Option(help="A new file, readable by you alone. Default: print it.")] = None,
    database: Database = None,
) -> None:
    """Write one person's data as JSON."""
    with _open(database) as chat:
        document = chat.export_user(user, hub=hub)
    if output is None:
        print_json(document)
        return
    try:
        with open(output, "x", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            json.dump(document, file, ensure_ascii=False, indent=2)
    except OSError as error:
        raise typer.BadParameter(f"{output}: {error.strerror}", param_hint="--output") from None
    print(printable(f"Wrote {len(document['messages'])} messages and {len(document['facts'])} facts to {output}."))


@commands.command()
def erase(
    user: Annotated[str | None, typer.Option(help="Erase this person everywhere in the hub.")] = None,
    group: Annotated[str | None, typer.Option(help="Erase this group.")] = None,
    whole_hub: Annotated[bool, typer.Option("--whole-hub", help="Erase all of the hub.")] = False,
    hub: Hub = "default",
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")] = False,
    database: Database = None,
    as_json: AsJson = False,
) -> None:
    """Erase a person, a group or a hub, for good."""
    if [user is not None, group is not None, whole_hub].count(True) != 1:
        raise typer.BadParameter("give exactly one of --user, --group and --whole-hub")
    what = "everything" if whole_hub else f"the user {user!r}" if group is None else f"the group {group!r}"
    if not yes:
        typer.confirm(f"Erase {what} in the hub {hub!r}? This cannot be undone.", abort=True, err=True)
    with _open(database) as chat:
        if user is not None:
            removed = chat.erase_user(user, hub=hub)
        else:
            removed = chat.erase_hub(hub) if whole_hub else chat.erase_room(hub=hub, group=group)
    _report(removed, "Erased", as_json)


@commands.command()
def backup(
    path: Annotated[Path, typer.Argument(help="The new file.")],
    hub: Annotated[str, typer.Option(help="Whose file to copy, where each hub has its own.")] = "default",
    database: Database = None,
) -> None:
    """Copy the SQLite database. It is safe while the bot runs."""
    with _open(database) as chat:
        chat.backup(path, hub=hub)
    print(printable(f"Backed up to {path}."))


def _open(database: str | None) -> "ChatManager":
    """Under a mistyped path, a new database would be made, and then reported as erased or backed up."""
    from akira.state.environment import load_settings

    location = load_settings().database if database is None else database
    if "://" not in location and not Path(location).expanduser().exists():
        raise typer.BadParameter(f"there is no database at {location}", param_hint="--database")
    return open_manager(database)


def _report(removed: "Removed", verb: str, as_json: bool) -> None:
    if as_json:
        print_json(removed)
        return
    counts = f"{verb}: messages {removed.messages}, facts {removed.facts}; messages rewritten: {removed.rewritten}."
    print(counts if removed else "Nothing found.")
    for thread_id in removed.unreached:
        print(printable(f"Not reached, because its checkpoints are held elsewhere: thread {thread_id}"))
