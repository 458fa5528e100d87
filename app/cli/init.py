"""`akira init`: a first akira.toml, from a few questions."""

import json
import re
from collections.abc import Callable
from pathlib import Path

import typer

commands = typer.Typer()

CHANNELS = {
    "telegram": ("token_env", "{HUB}_TELEGRAM_TOKEN", ["{HUB}_TELEGRAM_TOKEN"], "akira telegram"),
    "evolution": ("instance", "{hub}", [f"AKIRA_EVOLUTION_{each}" for each in ("URL", "KEY", "SECRET")], "akira serve"),
    "whatsapp": ("", "", [f"AKIRA_WHATSAPP_{each}" for each in ("TOKEN", "APP_SECRET", "VERIFY_TOKEN")], "akira serve"),
}
"""For each: the key that its table starts with, that key's value, the variables that it needs, and its command."""


@commands.command()
def init() -> None:
    """Write akira.toml for a first bot, by asking a few questions."""
    from akira.state.deployment import FILE
    from akira.state.errors import InputError

    if Path(FILE).exists():
        raise InputError(f"{FILE} is there already: add the next hub to it, as the first is written")
    hub = _ask("A short name for this bot", "shop", _hub_name)
    settings = {
        "persona": _ask("Who is the bot, in a sentence?", "You are the friendly, brief assistant of a small shop."),
        "language": _ask("Its customers' main language", "pt", _setting("language")),
        "timezone": _ask("Its time zone", "UTC", _setting("timezone")),
    }
    documents = _ask("A file or folder with its price list and answers, if it has one", "", _path)
    channel = _ask(f"Its channel: {', '.join(CHANNELS)} or none", "telegram", _channel)
    owner = _ask(
        "The phone number or Telegram id to alert when a customer asks for a person, if any", "", _setting("owner")
    )
    given = {**settings, "documents": [documents] * bool(documents), "owner": owner}
    lines = [f"[hubs.{hub}]", *(f"{name} = {_toml(value)}" for name, value in given.items() if value)]
    key, value, variables, command = CHANNELS.get(channel, ("", "", [], f"akira chat --hub {hub}"))
    names = {"hub": hub, "HUB": hub.upper().replace("-", "_")}
    if channel in CHANNELS:
        lines += ["", f"[hubs.{hub}.{channel}]", *[f"{key} = {_toml(value.format(**names))}"] * bool(key)]
    Path(FILE).write_text("\n".join(lines) + "\n", "utf-8")
    needed = ", ".join(["MISTRAL_API_KEY", *(each.format(**names) for each in variables)])
    print(f"Wrote {FILE}. Set {needed} in .env. Then run `akira doctor`, and `{command}`.")


def _ask(question: str, default: str, check: Callable[[str], str] = str) -> str:
    """A bad answer is explained, and the question asked again."""
    return str(
        typer.prompt(
            question,
            default=default,
            show_default=bool(default),
            value_proc=lambda text: text.strip() and check(text.strip()),
        )
    )


def _hub_name(answer: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", answer):
        raise typer.BadParameter("use letters without accents, digits, - and _")
    return answer


def _setting(name: str) -> Callable[[str], str]:
    def check(answer: str) -> str:
        from akira.state.errors import InputError, naming_the_field
        from akira.state.settings import Profile

        try:
            with naming_the_field():
                return str(getattr(Profile.model_validate({name: answer}), name))
        except InputError as error:
            raise typer.BadParameter(str(error)) from None

    return check


def _path(answer: str) -> str:
    if not Path(answer).expanduser().exists():
        raise typer.BadParameter("there is no such file or folder")
    return Path(answer).as_posix()


def _channel(answer: str) -> str:
    if answer.lower() not in (*CHANNELS, "none"):
        raise typer.BadParameter(f"answer {', '.join(CHANNELS)} or none")
    return answer.lower()


def _toml(value: object) -> str:
    """JSON's strings and lists are TOML's too."""
    return json.dumps(value, ensure_ascii=False)
