"""The reply where no model is set: what was noted from the message, or the few lines of memory that best answer it."""

from collections.abc import Iterator, Sequence

from akira.language.reading import read
from akira.language.wording import Wording
from akira.memory import card, facts
from akira.memory.context import answering
from akira.memory.context.gathering import TurnContext
from akira.memory.quoting import clipped
from akira.memory.recall.question import is_chatter
from akira.memory.services import Services
from akira.state.journal import Entry, Scope
from akira.state.memories import StoredFact
from akira.state.results import Recalled
from akira.storage import journal, memories
from akira.storage.sql import Tx

ITEM_LENGTH = 400


def chosen(services: Services, scope: Scope, context: TurnContext) -> list[Recalled]:
    """A statement that was noted needs no quotation."""
    with services.db.read() as tx:
        if not read(context.entry.text).is_question and _noted(tx, scope, context.entry):
            return []
    return answering.best_lines(services, scope, context)


def compose(services: Services, scope: Scope, context: TurnContext, items: Sequence[Recalled]) -> str:
    wording, entry = context.wording(scope), context.entry
    if entry.opens_the_chat:
        return Wording.first_of(scope.profile.zone, scope.profile.language).say("greeting")
    with services.db.read() as tx:
        noted = _noted(tx, scope, entry)
        later = {each.id for item in items for each in answering.later(tx, scope, item, entry)}
        own = {item.id for item in items if _person(tx, scope, item) == entry.person}
    asks = answering.asks(entry.text) or not entry.is_evidence  # what is off the record must not be called kept
    lines = [wording.say("noted", text="”, “".join(map(_short, noted)))] if noted else []
    if noted and not items:
        return lines[0]
    if not (asks or items or context.reply_context["text"]) and is_chatter(entry.text, leans=False):
        return wording.say("listening")
    lines += _understood(context, items, wording)
    lines.append(wording.say(("found" if items else "nothing") if asks else ("kept_beside" if items else "kept")))
    for item in items:
        cited = _cited(item, wording, is_own=item.id in own)
        lines.append(f"  {wording.say('later', line=cited)}" if item.id in later else f"- {cited}")
    return "\n".join(lines)


def _understood(context: TurnContext, items: Sequence[Recalled], wording: Wording) -> Iterator[str]:
    """The topic and the quoted message. A topic that lingers from earlier talk, and had no part here, is left out."""
    topic, quote = context.summary.topic, context.reply_context
    text, terms = context.entry.text, set(read(topic or "").terms)

    def has_topic(text: str) -> bool:
        return not terms.isdisjoint(read(text).terms)

    follows_up = answering.follows_up(context) and has_topic(context.summary.resolved)
    if topic and (has_topic(text) or follows_up) and all(has_topic(item.text) for item in items[:1]):
        yield wording.say("topic", topic=_short(topic))
    if quote["text"] and not quote["from_bot"]:
        who = _short(quote["author"]) or wording.say("someone")
        yield wording.say("quoted_own" if quote["from_self"] else "quoted", who=who, text=_short(quote["text"]))


def _noted(tx: Tx, scope: Scope, entry: Entry) -> list[str]:
    """The card lines and facts that this message gave, less any that another of them holds."""
    texts = [line.text for line in card.of_messages(tx, scope.room, [entry.key])]
    texts += [each.text for each in facts.stated_in(tx, scope.room, [entry.key])]
    return [text for text in dict.fromkeys(texts) if not any(text != other and text in other for other in texts)]


def _person(tx: Tx, scope: Scope, item: Recalled) -> int | None:
    """Whose words these are. None for the bot's, and for what nobody said."""
    if item.kind == "fact":
        return next((fact.person for fact in memories.by_ids(tx, scope.room, StoredFact, [item.id])), None)
    entry = journal.by_id(tx, scope, item.id) if item.kind == "message" else None
    return entry.person if entry and entry.role == "user" else None


def _cited(item: Recalled, wording: Wording, *, is_own: bool) -> str:
    if item.at is None:
        return _short(item.text)
    if item.kind not in ("message", "fact") and not item.author:
        return wording.say("dated", date=wording.date(item.at), text=_short(item.text))
    who = wording.say("you") if is_own else _short(item.author or wording.say("bot"))
    return wording.say("said", who=who, date=wording.date(item.at), text=_short(item.text))


def _short(text: str) -> str:
    """On one line, so that no name or text can pass for another line of the reply."""
    return clipped(" ".join(text.split()), ITEM_LENGTH)
