"""Keeps what a superseded fact said out of the notes: "Luanda" would mislead once the user has moved."""

from akira.language.terms import terms
from akira.state.journal import Scope
from akira.state.summary import MentalSummary
from akira.storage import facts
from akira.storage.sql import Tx


def without_outdated(tx: Tx, scope: Scope, summary: MentalSummary) -> MentalSummary:
    """The present topic and the last message stay, since the user may be talking about the past."""
    if not summary.contradictions:
        return summary
    known = facts.of_person(tx, scope.room, scope.person)
    current = {term for fact in known if not fact.superseded_at for term in terms(fact.text)}
    old = {term for fact in known if fact.superseded_at for term in terms(fact.value or "")} - current
    lists = {name: getattr(summary, name) for name in ("path", "subtopics", "known")}
    kept = {name: [item for item in items if old.isdisjoint(terms(item))] for name, items in lists.items()}
    return summary.model_copy(update=kept)
