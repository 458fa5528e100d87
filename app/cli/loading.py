"""`akira import`, `knowledge` and `reindex`: filling a hub."""

from dataclasses import asdict
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from akira.cli.common import AsJson, Database, Hub, open_manager, print_json, printable, progress_bar

if TYPE_CHECKING:
    from akira.manager import ChatManager
    from akira.state.reports import ImportReport

SENDERS_SHOWN = 20

commands = typer.Typer()


class Order(StrEnum):
    dmy = "dmy"
    mdy = "mdy"
    ymd = "ymd"


@commands.command("import")
def import_chat(
    file: Annotated[
        Path, typer.Argument(help="An export of WhatsApp, Telegram, Mem0 or Akira, or a list of messages.")
    ],
    group: Annotated[str | None, typer.Option(metavar="ID", help="The group to import into.")] = None,
    user: Annotated[str | None, typer.Option(metavar="ID", help="Or the user whose chat with the bot it is.")] = None,
    bot: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="The name on the bot's own lines. May be repeated.")
    ] = None,
    name: Annotated[
        list[str] | None, typer.Option(metavar="NAME=ID", help="The user id of a display name. May be repeated.")
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="The phone's zone, such as Africa/Luanda. Default: the room's.")
    ] = None,
    date_order: Annotated[Order | None, typer.Option(help="For dates that can be read in two ways.")] = None,
    chat: Annotated[str | None, typer.Option(metavar="NAME", help="Which chat, if the file holds several.")] = None,
    enrich: Annotated[
        bool, typer.Option("--enrich", help="Also have the models go over it, and wait for them.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check and count, but store nothing.")] = False,
    as_json: AsJson = False,
    hub: Hub = "default",
    database: Database = None,
) -> None:
    """Remember a chat export. Only what is new is added, so it is safe to run again."""
    names = dict(map(_mapping, name or ()))
    with open_manager(database) as manager:
        with progress_bar("Importing") as progress:
            report = manager.import_chat(
                file,
                group=group,
                user=user,
                hub=hub,
                bot=bot or (),
                names=names,
                timezone=timezone,
                date_order=date_order.value if date_order else None,
                chat=chat,
                enrich=enrich,
                dry_run=dry_run,
                progress=progress,
            )
        if not dry_run:
            _embed_if_free(manager, hub)
        if enrich:
            manager.flush()
    if as_json:
        counts = {"messages": report.messages, "skipped": report.skipped, "duplicates": report.duplicates}
        print_json(counts | ({"facts": report.facts} if report.facts else {}))
    else:
        print(printable(_summary(report, dry_run)))


def _mapping(pair: str) -> tuple[str, str]:
    name, _, user = pair.rpartition("=")
    if not name.strip() or not user.strip():
        raise typer.BadParameter('write it as "Display name=user id"', param_hint="--name")
    return name.strip(), user.strip()


def _embed_if_free(manager: "ChatManager", hub: str) -> None:
    """The local model's work would otherwise be left for the next start, and the first questions would lack it."""
    from akira.memory.recall import embed_waiting

    services = manager.engine.services(hub)
    if services.models.embedder and services.models.embedder.is_local:
        with progress_bar("Indexing by meaning") as progress:
            embed_waiting(services, hub, progress)


def _summary(report: "ImportReport", dry_run: bool) -> str:
    count, unit = (report.facts, "fact") if report.facts else (report.messages, "message")
    lines = [
        f"{'Would import' if dry_run else 'Imported'} {count:,} {unit}{'s' * (count != 1)} "
        f"({report.duplicates:,} already known, {report.skipped:,} skipped as notices or deleted).",
        *(f"  {name} -> {user or 'the bot'}" for name, user in islice(report.senders.items(), SENDERS_SHOWN)),
    ]
    if (more := len(report.senders) - SENDERS_SHOWN) > 0:
        lines.append(f"  and {more:,} more")
    return "\n".join(lines)


knowledge = typer.Typer(help="What a hub knows: its documents and entities.", no_args_is_help=True)
commands.add_typer(knowledge, name="knowledge")


@knowledge.command()
def load(
    path: Annotated[
        Path, typer.Argument(help="A text, Markdown, CSV, XLSX, DOCX, PDF, JSON or YAML file, or a folder.")
    ],
    hub: Hub = "default",
    replace: Annotated[
        bool, typer.Option("--replace", help="Remove the other documents, or entities, that the hub has.")
    ] = False,
    database: Database = None,
    as_json: AsJson = False,
) -> None:
    """Load documents or entities. Loading a file again replaces it, and a bad file changes nothing."""
    from akira.memory.knowledge.library import embed_waiting

    with open_manager(database) as chat:
        with progress_bar("Reading") as progress:
            report = chat.load_knowledge(path, hub=hub, replace=replace, progress=progress)
        with progress_bar("Indexing by meaning") as progress:
            embed_waiting(chat.engine.services(hub), hub, progress)
    if as_json:
        print_json({name: value for name, value in asdict(report).items() if value != ()})
        return
    print(f"{report.added} added, {report.updated} updated, {report.unchanged} unchanged, {report.removed} removed")
    if report.skipped:
        print(printable(f"Not read, being of another kind: {', '.join(report.skipped)}"))


@knowledge.command("list")
def list_documents(hub: Hub = "default", database: Database = None, as_json: AsJson = False) -> None:
    """List the hub's documents: when each was loaded, its rows and passages, and its name."""
    with _without_models(database) as chat:
        found = chat.documents(hub=hub)
    if as_json:
        print_json(found)
        return
    for each in found:
        print(printable(f"{each.loaded_at:%Y-%m-%d}  {each.passages:>6}  {each.name}"))


@knowledge.command()
def remove(
    name: Annotated[str, typer.Argument(help="The document's name, as `list` shows it.")],
    hub: Hub = "default",
    database: Database = None,
) -> None:
    """Take one document out of the hub's knowledge."""
    with _without_models(database) as chat:
        print(f"{chat.remove_document(name, hub=hub).removed} removed")


def _without_models(database: str | None) -> "ChatManager":
    return open_manager(database, model="none", summary_model="none", embeddings="none")


Embeddings = Annotated[
    str | None, typer.Option(help='The embedding model: "provider:name", "local" or "none". Default: AKIRA_EMBEDDINGS.')
]


@commands.command()
def reindex(
    hub: Hub = "default", embeddings: Embeddings = None, database: Database = None, as_json: AsJson = False
) -> None:
    """Rebuild a hub's word index and vectors, such as after changing the embedding model."""
    settings = {"embeddings": embeddings} if embeddings else {}
    with open_manager(database, **settings) as chat, progress_bar("Indexing") as progress:
        report = chat.reindex(hub=hub, progress=progress)
    if as_json:
        print_json(report)
    else:
        print(f"Rooms: {report.rooms}. Messages indexed: {report.messages}. Vectors made: {report.vectors}.")
