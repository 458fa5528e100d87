"""The reply where no model is set: the topic as it was understood, and what memory holds about it."""

from akira.language import words
from akira.language.dates import periods
from akira.language.terms import terms
from akira.language.wording import Wording
from akira.memory import recall
from akira.memory.context.gathering import TurnContext
from akira.memory.quoting import clipped
from akira.memory.services import Services
from akira.state.journal import Entry, Scope
from akira.state.results import Recalled
from akira.storage import fact_sources, journal

ITEMS_SHOWN = 3
ITEM_LENGTH = 400


def on_topic(services: Services, scope: Scope, entry: Entry, topic: str | None) -> list[Recalled]:
    """Where nothing answers the message: the other messages that name its topic."""
    named = set(terms(topic or ""))
    if not (topic and named):
        return []
    found = recall.search(services, scope, topic, limit=services.settings.recall_limit, kinds=["message"])
    with services.db.read() as tx:
        said = [(item, journal.by_id(tx, scope, item.id)) for item in found if named <= set(terms(item.text))]
        keys = [each.key for _, each in said if each]
        # One that states a fact is the fact's to tell, since that may have changed.
        stating = fact_sources.of_messages(tx, scope.room, keys)
    return [item for item, each in said if each and each.key != entry.key and each.key not in stating]


def chosen(context: TurnContext) -> list[Recalled]:
    """The best items. An earlier question matches its repetition well and answers nothing, so questions go last.

    An episode repeats its messages, so it is shown only where none of them was found or a period was asked about.
    """
    asked = words(context.entry.text)
    items = [item for item in context.recalled if item.kind != "message" or words(item.text) != asked]
    items.sort(key=lambda item: item.kind == "message" and _only_asks(item.text))
    if not periods(context.entry.text, context.now, context.wording.zone):
        items = [item for item in items if item.kind != "episode"] or items
    return items[:ITEMS_SHOWN]


def compose(context: TurnContext) -> str:
    wording, quote, items = context.wording, context.reply_context, chosen(context)
    lines = [wording.say("topic", topic=context.summary.topic)] if context.summary.topic else []
    if quote["text"] and not quote["from_bot"]:
        lines.append(wording.say("quoted", who=quote["author"] or wording.say("someone"), text=_short(quote["text"])))
    lines.append(wording.say("found" if items else "nothing"))
    return "\n".join([*lines, *(f"- {_cited(item, wording)}" for item in items)])


def _only_asks(text: str) -> bool:
    return text.rstrip().endswith("?") and not any(stop in text for stop in (". ", "! "))


def _cited(item: Recalled, wording: Wording) -> str:
    if item.at is None:
        return _short(item.text)
    if item.kind in ("episode", "knowledge"):
        return wording.say("dated", date=wording.date(item.at), text=_short(item.text))
    return wording.say("said", who=item.author or wording.say("me"), date=wording.date(item.at), text=_short(item.text))


def _short(text: str) -> str:
    return clipped(" ".join(text.split()), ITEM_LENGTH)
