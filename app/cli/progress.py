"""The progress bar of a long command."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from akira.state.imports import Progress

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
