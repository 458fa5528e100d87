"""`akira knowledge`."""

from pathlib import Path
from typing import Annotated

import typer

from akira.cli.common import AsJson, Database, Hub, open_manager, print_json

commands = typer.Typer()
knowledge = typer.Typer(help="What a hub knows: entities, their attributes and their relations.", no_args_is_help=True)
commands.add_typer(knowledge, name="knowledge")


@knowledge.command()
def load(
    file: Annotated[Path, typer.Argument(help="A JSON or YAML file.")],
    hub: Hub = "default",
    replace: Annotated[
        bool, typer.Option("--replace", help="Remove the entities that the file does not have.")
    ] = False,
    database: Database = None,
    as_json: AsJson = False,
) -> None:
    """Load entities from a file. Loading again updates them; a bad file changes nothing."""
    with open_manager(database, model="none", summary_model="none", embeddings="none") as chat:
        report = chat.load_knowledge(file, hub=hub, replace=replace)
    if as_json:
        print_json(report)
    else:
        print(f"{report.added} added, {report.updated} updated, {report.unchanged} unchanged, {report.removed} removed")
