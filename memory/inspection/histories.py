"""A person's facts, each with those that it replaced."""

from dataclasses import dataclass

from akira.memory import facts
from akira.memory.services import Services
from akira.state.journal import Scope
from akira.state.views import Fact
from akira.storage.sql import Tx


@dataclass(frozen=True, slots=True)
class FactHistory:
    fact: Fact
    earlier: list[Fact]
    """What it replaced, the latest first."""


def fact_histories(services: Services, tx: Tx, scope: Scope) -> list[FactHistory]:
    """The person's facts, the latest first, each with those that it replaced. A withdrawn fact heads its own line."""
    held = facts.of_person(tx, scope)
    shown = {fact.id: fact for fact in facts.listed(services, tx, scope)}
    untold, histories = set(shown), []
    for fact in sorted(held, key=lambda each: (each.is_current, each.said_at), reverse=True):
        if fact.id in untold:
            line = {version.id for version in facts.history(tx, scope.room, fact).versions}
            untold -= line
            older = [shown[each] for each in line & shown.keys() if each != fact.id]
            histories.append(FactHistory(shown[fact.id], sorted(older, key=lambda each: each.said_at, reverse=True)))
    return histories
