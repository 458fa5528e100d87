"""The entities that a message names, and their direct neighbours."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

from akira.language import stopwords
from akira.language.terms import terms
from akira.memory.knowledge import entities
from akira.memory.services import Services
from akira.state.journal import Scope
from akira.state.reports import Entity
from akira.state.results import Recalled
from akira.storage import knowledge as stored
from akira.storage.knowledge import Link
from akira.storage.sql import Tx

NAMED = 0.9
NEIGHBOUR = 0.6
FOR_ASKED_RELATION = 0.15
"""Added to a neighbour whose relation the question mentions."""

MOST_QUERY_WORDS = 120
MOST_NAMED = 6
LINKS_A_LABEL = 8
LONGEST_TEXT = 900


class Node(NamedTuple):
    id: str
    entity: Entity
    incoming: list[Link]


def search(services: Services, tx: Tx, scope: Scope, query: str, limit: int) -> list[Recalled]:
    """Entities of the scope's hub that `query` names, then their direct neighbours."""
    hub = scope.hub
    if not stored.has_any(tx, hub):
        return []
    asked = set(terms(query))
    named = list(islice(_nodes(tx, hub, _mentions(tx, hub, query)), min(limit, MOST_NAMED)))
    scored = {node.id: (node, NAMED) for node in named}
    steps = [step for steps in zip_longest(*(_steps(tx, hub, node) for node in named)) for step in steps if step]
    for label, name in sorted(steps, key=lambda step: asked.isdisjoint(terms(step[0])))[: 2 * limit]:
        if len(scored) >= limit:
            break
        for node in _nodes(tx, hub, [] if name in scored else [name]):
            # One that no file describes is worth a line only if it leads somewhere new.
            if node.entity.fields or node.entity.kind or len({link.label for link in node.incoming}) > 1:
                scored.setdefault(
                    node.id, (node, NEIGHBOUR + FOR_ASKED_RELATION * bool(asked.intersection(terms(label))))
                )
    return [
        Recalled(kind="knowledge", id=node.id, text=_text(node, asked), author=None, at=None, score=score)
        for node, score in list(scored.values())[:limit]
    ]


def _mentions(tx: Tx, hub: str, query: str) -> list[str]:
    """The known names in `query`, in order. Of two that overlap, the longer stands."""
    found = entities.name_words(query)[:MOST_QUERY_WORDS]
    # "NOS" and "IT" are companies and departments only in capitals.
    shouted = set() if query.isupper() else {entities.folded_name(word) for word in query.split() if word[1:].isupper()}
    runs = {
        (start, end): " ".join(found[start:end])
        for start in range(len(found))
        for end in range(start + 1, min(start + entities.MOST_WORDS, len(found)) + 1)
        if not stopwords().issuperset(found[start:end]) or found[start] in shouted
    }
    known = stored.known(tx, hub, set(runs.values()))
    taken: set[int] = set()
    kept = {}
    for start, end in sorted((run for run in runs if runs[run] in known), key=lambda run: run[0] - run[1]):
        if taken.isdisjoint(range(start, end)):
            taken.update(range(start, end))
            kept[start] = runs[start, end]
    return list(dict.fromkeys(kept[start] for start in sorted(kept)))


def _nodes(tx: Tx, hub: str, wanted: Sequence[str]) -> Iterator[Node]:
    """The entities with these folded names. One that is only referred to has nothing but its incoming links."""
    called = stored.called(tx, hub, wanted)
    for name in wanted:
        for key, entity in stored.by_ids(tx, hub, called.get(name, [])[:MOST_NAMED]).items():
            yield Node(
                key,
                entity,
                stored.links_to(tx, hub, {key, *map(entities.folded_name, entity.aliases)}, LINKS_A_LABEL + 1),
            )
        if name not in called and (links := stored.links_to(tx, hub, [name], LINKS_A_LABEL + 1)):
            yield Node(name, Entity(name=links[0].target_name), links)


def _steps(tx: Tx, hub: str, node: Node) -> list[tuple[str, str]]:
    """The label and folded name of each relation, those that go out first."""
    out = [(label, entities.folded_name(value)) for label, value in node.entity.fields if entities.could_be_name(value)]
    known = stored.known(tx, hub, {name for _, name in out})
    return [step for step in out if step[1] in known] + [(link.label, link.entity) for link in node.incoming]


def _text(node: Node, asked: set[str]) -> str:
    """One line: "Acme (client). erp: SAP; Akira Pay → sold to → Acme". What was asked about survives a cut."""
    entity = node.entity
    about = ", ".join(filter(None, [entity.kind, *(f"= {alias}" for alias in entity.aliases[:LINKS_A_LABEL])]))
    parts = [
        f"{label}: {', '.join(values)}" if label else ", ".join(values) for label, values in _grouped(entity.fields)
    ]
    for label, sources in _grouped((link.label, link.entity_name) for link in node.incoming):
        shown = [*sources[:LINKS_A_LABEL], "…"] if len(sources) > LINKS_A_LABEL else sources
        parts.append(f"{', '.join(shown)} → {label} → {entity.name}")
    if sum(map(len, parts)) > LONGEST_TEXT:
        own = set(terms(entity.name))
        parts.sort(key=lambda part: -len((asked - own).intersection(terms(part))))
    text = ". ".join(filter(None, [f"{entity.name} ({about})" if about else entity.name, "; ".join(parts)]))
    return text if len(text) <= LONGEST_TEXT else f"{text[: LONGEST_TEXT - 1]}…"


def _grouped(pairs: Iterable[tuple[str, str]]) -> Iterable[tuple[str, list[str]]]:
    groups: dict[str, list[str]] = {}
    for label, value in pairs:
        groups.setdefault(label, []).append(value)
    return groups.items()
