"""`akira send`, `remind` and `reminders`. The process that runs the conversation's channel does the sending."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from akira.cli.common import (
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
    from akira.state.views import Reminder

commands = typer.Typer()


@commands.command()
def send(
    text: Annotated[str, typer.Argument(help="What the bot is to say.")],
    user: User,
    group: Group = None,
    hub: Hub = "default",
    database: Database = None,
) -> None:
    """Have the bot write first, on the channel on which the conversation last spoke."""
    with open_manager(existing_location(database)) as chat:
        chat.send(conversation(user, group, hub), text)
    print("Queued. The running channel sends it.")


@commands.command()
def remind(
    user: User,
    at: Annotated[str, typer.Option(help="Such as '2027-03-06 09:00', in the room's time zone.")],
    text: Annotated[str, typer.Argument(help="What the bot is to say.")] = "",
    repeat: Annotated[str | None, typer.Option(help="daily, weekdays, weekly, monthly or yearly.")] = None,
    recap: Annotated[bool, typer.Option("--recap", help="Send the room's catch-up instead of a text.")] = False,
    group: Group = None,
    hub: Hub = "default",
    database: Database = None,
) -> None:
    """Have the bot send a reminder at a set time."""
    try:
        moment = datetime.fromisoformat(at.strip())
    except ValueError:
        moment = None
    if moment is None or ":" not in at:
        raise typer.BadParameter("write a date and a time, such as '2027-03-06 09:00'", param_hint="--at")
    how_often: Any = repeat and repeat.lower()
    with open_manager(existing_location(database)) as chat:
        print(_line(chat.remind(conversation(user, group, hub), text, at=moment, repeat=how_often, recap=recap)))


@commands.command()
def reminders(
    user: User,
    group: Group = None,
    hub: Hub = "default",
    cancel: Annotated[str | None, typer.Option(metavar="ID", help="Cancel this one first.")] = None,
    database: Database = None,
    as_json: AsJson = False,
) -> None:
    """List a user's pending reminders, or cancel one."""
    chosen = conversation(user, group, hub)
    with open_manager(existing_location(database)) as chat:
        if cancel is not None:
            chat.cancel_reminder(chosen, cancel)
        pending = chat.reminders(chosen)
    if as_json:
        print_json(pending)
    else:
        print("\n".join(map(_line, pending)) or "There are no reminders.")


def _line(reminder: "Reminder") -> str:
    marks = [reminder.id, f"{reminder.at:%Y-%m-%d %H:%M %Z}", reminder.repeat, "recap" * reminder.recap, reminder.text]
    return printable("  ".join(" ".join(each.split()) for each in marks if each))
