"""The reply where no model is set: the topic as it was understood, and what memory holds about it."""

from collections.abc import Sequence

from akira.language.dates import periods
from akira.language.wording import Wording
from akira.memory.context.gathering import TurnContext, recalled_without_prompt
from akira.memory.quoting import clipped
from akira.memory.services import Services
from akira.state.journal import Scope
from akira.state.results import Recalled

ITEMS_SHOWN = 3
ITEM_LENGTH = 400


def chosen(services: Services, scope: Scope, context: TurnContext) -> list[Recalled]:
    """The best items. An earlier question matches its repetition well and answers nothing, so questions go last.

    An episode repeats its messages, so it is shown only where none of them was found or a period was asked about.
    """
    items = recalled_without_prompt(services, scope, context)
    items.sort(key=lambda item: item.kind == "message" and _only_asks(item.text))
    if not periods(context.entry.text, services.now(), scope.profile.zone):
        items = [item for item in items if item.kind != "episode"] or items
    return items[:ITEMS_SHOWN]


def compose(scope: Scope, context: TurnContext, items: Sequence[Recalled]) -> str:
    wording, quote = context.wording(scope), context.reply_context
    lines = [wording.say("topic", topic=context.summary.topic)] if context.summary.topic else []
    if quote["text"] and not quote["from_bot"]:
        lines.append(
            wording.say("quoted", who=_short(quote["author"]) or wording.say("someone"), text=_short(quote["text"]))
        )
    lines.append(wording.say("found" if items else "nothing"))
    return "\n".join([*lines, *(f"- {_cited(item, wording)}" for item in items)])


def _only_asks(text: str) -> bool:
    return text.rstrip().endswith("?") and not any(stop in text for stop in (". ", "! "))


def _cited(item: Recalled, wording: Wording) -> str:
    if item.at is None:
        return _short(item.text)
    if item.kind in ("episode", "knowledge"):
        return wording.say("dated", date=wording.date(item.at), text=_short(item.text))
    return wording.say(
        "said", who=_short(item.author or wording.say("me")), date=wording.date(item.at), text=_short(item.text)
    )


def _short(text: str) -> str:
    return clipped(" ".join(text.split()), ITEM_LENGTH)
