"""The tool with which a model proposes a removal that was asked for in any wording or language.

It only makes an offer. The reply to that message is then Akira's own question, whatever the model goes on to write.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from langchain_core.tools import BaseTool, ToolException

from akira.memory.lookups import our_tool
from akira.memory.services import Services
from akira.privacy.commands.planning import may_command
from akira.privacy.commands.questions import language_of, make_offer, question
from akira.privacy.targets import Target, last_message, target_by_words
from akira.state.journal import Entry, Scope
from akira.storage import offers
from akira.storage.offers import OfferKind
from akira.storage.sql import Tx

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
