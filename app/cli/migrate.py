"""`akira migrate`."""

from typing import Annotated

import typer

from akira.cli.common import AsJson, print_json

commands = typer.Typer()

Target = Annotated[
    str, typer.Argument(help="A postgresql:// URL. The password may come from PGPASSWORD.", show_default=False)
]
Source = Annotated[
    str | None, typer.Option(help="The SQLite file. Default: AKIRA_DATABASE, or akira.db in your data folder.")
]


@commands.command()
def migrate(target: Target, database: Source = None, as_json: AsJson = False) -> None:
    """Copy a SQLite database, with its hubs' files, into an empty PostgreSQL database. Stop the bot first."""
    from akira.state.environment import load_settings
    from akira.storage.postgres.moving import move

    rows = move(load_settings(database=database).database, target)
    counts = {table: rows[table] for table in ("rooms", "messages", "facts", "vectors")}
    if as_json:
        print_json(counts)
    else:
        print(" ".join(f"{table.capitalize()}: {count}." for table, count in counts.items()))
        print("Set AKIRA_DATABASE to the URL. Erasure will not reach the SQLite file, so delete it once all is well.")
