"""A person's facts, each with those that it replaced."""

from dataclasses import dataclass

from akira.memory import facts
from akira.memory.services import Services
from akira.state.facts import Fact
from akira.state.journal import Scope
from akira.storage import facts as stored_facts
from akira.storage.sql import Tx


@dataclass(frozen=True, slots=True)
class FactHistory:
    fact: Fact
    earlier: list[Fact]
    """What it replaced, the latest first."""


def fact_histories(services: Services, tx: Tx, scope: Scope) -> list[FactHistory]:
    """The person's facts, the latest first, each with those that it replaced. A withdrawn fact heads its own line."""
    held = stored_facts.of_person(tx, scope.room, scope.person)
    shown = {fact.id: fact for fact in facts.listed(services, tx, scope)}
    untold, histories = set(shown), []
    for fact in sorted(held, key=lambda each: (each.superseded_at is None, each.said_at), reverse=True):
        if fact.id in untold:
            line = {version.id for version in facts.line(tx, scope.room, fact).versions}
            untold -= line
            older = [shown[each] for each in line & shown.keys() if each != fact.id]
            histories.append(FactHistory(shown[fact.id], sorted(older, key=lambda each: each.said_at, reverse=True)))
    return histories
