"""`akira facts`, `forget`, `export` and `erase`."""

import json
import os
import sys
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
    existing_location,
    open_manager,
    print_json,
    printable,
)

if TYPE_CHECKING:
    from akira.manager import ChatManager
    from akira.state.reports import Removed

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
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what would change.")] = False,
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
    _report(removed, "Would remove" if dry_run else "Removed", as_json, dry_run=dry_run)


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
        _look_elsewhere(chat, hub, user, is_group=False, was_found=_is_known(chat, hub, user, is_group=False))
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
        if (name := group if user is None else user) is None:
            removed = chat.erase_hub(hub)
        else:
            was_known = _is_known(chat, hub, name, is_group=user is None)
            removed = chat.erase_room(hub=hub, group=name) if user is None else chat.erase_user(name, hub=hub)
            _look_elsewhere(chat, hub, name, is_group=user is None, was_found=was_known or bool(removed))
    _report(removed, "Erased", as_json)


def _open(database: str | None) -> "ChatManager":
    return open_manager(existing_location(database))


def _look_elsewhere(chat: "ChatManager", hub: str, name: str, *, is_group: bool, was_found: bool) -> None:
    """Say where else the id is known, and fail if it was not known where it was sought."""
    from akira.privacy import whereabouts
    from akira.state.errors import InputError

    option = "--group" if is_group else "--user"
    places = whereabouts(chat.engine.all_services(), name, is_group=is_group)
    elsewhere = "; ".join(f"--hub {place} {option} {each}" for place, each in places if (place, each) != (hub, name))
    if not was_found:
        missing = f"the hub {hub!r} has no {option.lstrip('-')} {name!r}"
        raise InputError(f"{missing}. Try {elsewhere}" if elsewhere else f"{missing}, and nor has any other")
    if elsewhere:
        print(printable(f"That id is also known under {elsewhere}"), file=sys.stderr)


def _is_known(chat: "ChatManager", hub: str, name: str, *, is_group: bool) -> bool:
    from akira.privacy import whereabouts

    return (hub, name) in whereabouts([chat.engine.existing(hub)], name, is_group=is_group)


def _report(removed: "Removed", verb: str, as_json: bool, *, dry_run: bool = False) -> None:
    if as_json:
        print_json(removed)
        return
    counts = f"{verb}: messages {removed.messages}, facts {removed.facts}; messages rewritten: {removed.rewritten}."
    print(counts if removed else "Nothing found.")
    for what, ids in (("To delete", removed.message_ids), ("To rewrite", removed.rewritten_ids)):
        if ids and dry_run:
            print(printable(f"{what}: {' '.join(ids)}"))
    for thread_id in removed.unreached:
        print(printable(f"Not reached, because its checkpoints are held elsewhere: thread {thread_id}"))
