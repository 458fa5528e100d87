"""What the bot asks before it removes anything, and the tool with which a model has it ask.

The tool only makes an offer. The reply to that message is then Akira's own question, whatever the model writes.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from langchain_core.tools import BaseTool, ToolException

from akira.language import detect, lexicon
from akira.language.wording import Wording, first_language
from akira.memory.lookups import our_tool
from akira.memory.services import Services
from akira.privacy.commands.planning import may_command
from akira.privacy.targets import Target, last_message, messages_of, offered, target_by_words
from akira.state.journal import Entry, Scope
from akira.state.memories import StoredCardLine, StoredFact
from akira.storage import offers
from akira.storage.offers import Offer, OfferKind
from akira.storage.sql import Tx

MOST_LISTED = 100
MOST_QUOTED = 5
ITEM_LENGTH = 200

Item = StoredFact | StoredCardLine


class Phrases:
    def __init__(self, scope: Scope, language: str) -> None:
        self._phrases = lexicon("commands")[language]["phrases"]
        self._wording = Wording.first_of(scope.profile.zone, language)
        self.room = "group" if scope.in_group else "private"

    def say(self, phrase: str, **values: object) -> str:
        return str(self._phrases[phrase]).format(room=self._phrases[self.room], **values)

    def item(self, item: Item) -> str:
        text = _short(item.text)
        return self.say("bot_said", text=text) if isinstance(item, StoredCardLine) and item.by_bot else text

    def numbered(self, items: Sequence[Item]) -> list[str]:
        lines = [f"{number}. {self.item(each)}" for number, each in enumerate(items[:MOST_LISTED], 1)]
        return lines + self._more(len(items) - len(lines))

    def quoted(self, messages: Sequence[Entry]) -> list[str]:
        shown = [(_short(each.text), self._wording.date(each.sent_at)) for each in messages[:MOST_QUOTED]]
        lines = [f"- {self.say('quoted', text=text, date=date)}" for text, date in shown]
        return lines + self._more(len(messages) - len(lines))

    def _more(self, count: int) -> list[str]:
        return [self.say("more", count=count)] if count else []


def language_of(scope: Scope, text: str) -> str:
    """For a message whose wording is no command of any language."""
    return first_language("commands", detect(text), scope.profile.language)


def make_offer(
    services: Services, tx: Tx, scope: Scope, request: Entry, kind: OfferKind, language: str, target: Target
) -> Offer:
    """Remember what a yes, or each number, will stand for."""
    keys = [item.key for item in target.items[:MOST_LISTED]]
    offer = Offer(kind, keys, [entry.key for entry in target.messages], language, request.position, services.now())
    offers.make(tx, scope, offer)
    return offer


def question(tx: Tx, scope: Scope, offer: Offer) -> str:
    phrases = Phrases(scope, offer.language)
    if offer.kind == "everything":
        return phrases.say(f"confirm_{phrases.room}")
    target = offered(tx, scope, offer.memories, offer.messages)
    if not target:
        return phrases.say("not_found")
    items = sorted(target.items, key=lambda item: offer.memories.index(item.key))
    lines = phrases.numbered(items) if len(items) > 1 else [f"- {phrases.item(each)}" for each in items]
    messages, told = messages_of(tx, scope, target), {_short(each.text) for each in items}
    if others := [each for each in messages if _short(each.text) not in told]:
        lines += [phrases.say("messages", count=len(messages))] * (len(messages) > 1 or bool(items))
        lines += phrases.quoted(others)
    return phrases.say("which" if len(items) > 1 else "this_one", items="\n".join(lines))


def _short(text: str) -> str:
    """On one line. It is cut between words, since a part of a word would outlast the word's removal."""
    whole = " ".join(text.split())
    return whole if len(whole) <= ITEM_LENGTH else f"{whole[:ITEM_LENGTH].rpartition(' ')[0]} …"


PROPOSE = "propose_forgetting"
WHAT = ("topic", "last_message", "everything")
MOST_KEYWORDS = 5
LONGEST_KEYWORD = 100

_DESCRIPTION = (
    "Use when the user wants something of theirs removed from your memory, not to change a draft or an order. "
    "They are then asked to confirm. For a topic, give keywords as they wrote them."
)
_ARGUMENTS = {
    "what": {"type": "string", "enum": list(WHAT)},
    "keywords": {"type": "array", "items": {"type": "string"}},
}


def proposal_tool(propose: Callable[[dict[str, Any]], str]) -> BaseTool:
    return our_tool(PROPOSE, _DESCRIPTION, _ARGUMENTS, ["what"], propose)


def tools_for(services: Services, scope: Scope, request: Entry) -> list[BaseTool]:
    """It takes no argument that could point it at another person's messages."""

    def propose(arguments: dict[str, Any]) -> str:
        what, keywords = _checked(arguments)
        kind: OfferKind = "everything" if what == "everything" else "choice"
        with services.db.write(scope.room) as tx:
            target = last_message(tx, scope, request) if what == "last_message" else Target()
            for keyword in keywords if what == "topic" else ():
                target = _joined(target, target_by_words(services, tx, scope, keyword).before(request))
            make_offer(services, tx, scope, request, kind, language_of(scope, request.text), target)
        return "Nothing is removed yet. The user is now asked to confirm."

    return [proposal_tool(propose)] if may_command(scope, request) else []


def proposed(tx: Tx, scope: Scope, asked: Entry) -> str | None:
    """The question that must be the reply to this message, if a removal was proposed for it."""
    offer = offers.find(tx, scope)
    return question(tx, scope, offer) if offer and offer.position == asked.position else None


def _checked(arguments: dict[str, Any]) -> tuple[str, list[str]]:
    what, given = arguments.get("what"), arguments.get("keywords") or []
    keywords = [given] if isinstance(given, str) else given
    if what not in WHAT:
        raise ToolException(f"what: must be one of {', '.join(WHAT)}")
    if not (isinstance(keywords, list) and all(isinstance(each, str) for each in keywords)):
        raise ToolException("keywords: must be a list of texts")
    if what == "topic" and not keywords:
        raise ToolException("keywords: a topic needs at least one")
    return str(what), [each[:LONGEST_KEYWORD] for each in keywords[:MOST_KEYWORDS]]


def _joined(one: Target, other: Target) -> Target:
    parts = {name: [*getattr(one, name), *getattr(other, name)] for name in ("facts", "messages", "lines")}
    unique: dict[str, Any] = {name: list({each.key: each for each in both}.values()) for name, both in parts.items()}
    return replace(one, **unique)
