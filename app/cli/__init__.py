"""The `akira` command."""

import gc
import io
import logging
import os
import sys
from typing import Annotated

import typer

from akira.cli import chat, database, init, loading, memory, notes, ownership, serve, speaking
from akira.cli.common import printable

OBJECTS_BETWEEN_COLLECTIONS = 200_000
"""The imports make that many, and none is garbage. At Python's usual 700, collecting is much of a command's time."""

app = typer.Typer(
    help="Memory for chat bots in private and group chats.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # its tracebacks would show users' text
)
for module in (init, chat, memory, speaking, loading, notes, ownership, serve, database):
    app.add_typer(module.commands)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"akira {version('akira-memory')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_print_version)] = False,
) -> None: ...


def main() -> None:
    """Every error that a user can cause is one line and a non-zero exit."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    logging.basicConfig(level=logging.WARNING, format="akira: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal that is not UTF-8 must not stop a chat
    try:
        status = app(standalone_mode=False)
        sys.stdout.flush()
    except typer.Abort:
        status = 130
    except BrokenPipeError:  # the reader has left, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    except Exception as error:
        status = _report(error)
    gc.freeze()  # or Python would collect all that the imports made, only to exit
    sys.exit(status if isinstance(status, int) else 0)


def _report(error: Exception) -> int:
    from akira.state.errors import AkiraError

    if isinstance(error, AkiraError):
        message, status = str(error), 1
    elif hasattr(error, "format_message"):  # a usage error
        message, status = error.format_message(), 2
    else:
        raise error
    if message:
        print(f"akira: {printable(' '.join(message.split()))}", file=sys.stderr)
    return status
