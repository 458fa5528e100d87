"""`akira chat` and `akira ask`."""

from typing import Annotated

import typer

from akira.cli.common import DEFAULT_USER, Database, Group, Hub, User, conversation, open_manager

commands = typer.Typer()

Model = Annotated[str | None, typer.Option(help='"provider:name", or "none". Default: AKIRA_MODEL.')]


@commands.command()
def chat(
    user: User = DEFAULT_USER, group: Group = None, hub: Hub = "default", database: Database = None, model: Model = None
) -> None:
    """Chat in the terminal, or pipe in one message a line. /help lists the in-chat commands."""
    from akira.cli.terminal import Terminal

    start = conversation(user, group, hub)
    with open_manager(database, model=model) as manager:
        if not Terminal(manager, start).run():
            raise typer.Exit(1)


@commands.command()
def ask(
    text: Annotated[str, typer.Argument(help="The message.")],
    user: User = DEFAULT_USER,
    group: Group = None,
    hub: Hub = "default",
    database: Database = None,
    model: Model = None,
) -> None:
    """Send one message and print the reply."""
    from akira.cli.terminal import Terminal
    from akira.state.inputs import Message

    asker, message = conversation(user, group, hub), Message(text=text)
    with open_manager(database, model=model) as manager:
        Terminal(manager, asker).say(message)
