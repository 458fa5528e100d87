"""`akira doctor`."""

import typer

from akira.cli.chat import Model
from akira.cli.common import Database, printable

commands = typer.Typer()


@commands.command()
def doctor(database: Database = None, model: Model = None) -> None:
    """Check the database, models, embedder and channels, and say what to do. Each model gets one tiny request."""
    from akira.checkup import check_all

    has_failed = False
    for verdict, part, state, advice in check_all(database=database, model=model):
        has_failed |= verdict == "FAIL"
        print(printable(f"{verdict:<5} {part:<15} {' '.join(state.split())}"), flush=True)
        if advice:
            print(printable(f"{'':<21} {advice}"), flush=True)
    if has_failed:
        raise typer.Exit(1)
