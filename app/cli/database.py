"""`akira backup`, `restore` and `migrate`. None opens a manager, which would upgrade the database."""

from pathlib import Path
from typing import Annotated

import typer

from akira.cli.common import AsJson, Database, existing_location, print_json, printable

commands = typer.Typer()

# AKIRA_HUB narrows neither: a backup that a variable made partial would be trusted as whole.
OneHub = Annotated[str | None, typer.Option(help="Only this hub's file, where each has its own. Default: all.")]


@commands.command()
def backup(
    path: Annotated[Path, typer.Argument(help="The new file. Hubs' own files go to the folder PATH-hubs.")],
    hub: OneHub = None,
    database: Database = None,
) -> None:
    """Copy the SQLite database. It is safe while the bot runs."""
    from akira.storage.backup import back_up

    count = back_up(_file(existing_location(database), hub), path.expanduser().absolute())
    print(printable(f"Backed up to {path}{f', and {count - 1} more to {path}-hubs' if count > 1 else ''}."))


@commands.command()
def restore(
    path: Annotated[Path, typer.Argument(help="A file that `akira backup` wrote.")],
    hub: OneHub = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before replacing a database.")] = False,
    database: Database = None,
) -> None:
    """Put a backup in the SQLite database's place. Stop the bot first."""
    from akira.storage import backup

    target = _file(database, hub)
    if hub is not None and target == _file(database, None):
        raise typer.BadParameter("it has no file of its own, so every hub would be replaced", param_hint="--hub")
    if target.exists() and not yes:
        typer.confirm(printable(f"Replace {target}? All that came after the backup is lost."), abort=True, err=True)
    count = backup.restore(path.expanduser().absolute(), target)
    print(printable(f"Restored {target}{f' and {count - 1} more' if count > 1 else ''}."))
    print("What was erased after the backup is back: erase it again.")


def _file(database: str | None, hub: str | None) -> Path:
    from akira.state.settings import load_settings
    from akira.storage.backup import file_of

    settings = load_settings(database=database)
    return file_of(settings.database, hub, per_hub=settings.database_per_hub)


Target = Annotated[
    str, typer.Argument(help="A postgresql:// URL. The password may come from PGPASSWORD.", show_default=False)
]
Source = Annotated[
    str | None, typer.Option(help="The SQLite file. Default: AKIRA_DATABASE, or akira.db in your data folder.")
]


@commands.command()
def migrate(target: Target, database: Source = None, as_json: AsJson = False) -> None:
    """Copy a SQLite database, with its hubs' files, into an empty PostgreSQL database. Stop the bot first."""
    from akira.state.settings import load_settings
    from akira.storage.postgres.moving import move

    rows = move(load_settings(database=database).database, target)
    counts = {table: rows[table] for table in ("rooms", "messages", "facts", "vectors")}
    if as_json:
        print_json(counts)
    else:
        print(" ".join(f"{table.capitalize()}: {count}." for table, count in counts.items()))
        print("Set AKIRA_DATABASE to the URL. Erasure will not reach the SQLite file, so delete it once all is well.")
