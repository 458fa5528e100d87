"""`akira reindex`."""

from typing import Annotated

import typer

from akira.cli.common import AsJson, Database, Hub, open_manager, print_json
from akira.cli.progress import progress_bar

commands = typer.Typer()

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
