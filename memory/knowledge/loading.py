"""Loading a hub's knowledge: all of a file, or none of it."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from akira.memory.knowledge import documents, names
from akira.memory.knowledge.entities import entities_in
from akira.memory.services import Services
from akira.state.errors import InputError
from akira.state.knowledge import Entity, KnowledgeReport
from akira.storage import knowledge as stored
from akira.storage.knowledge import Link

Source: TypeAlias = str | PathLike[str] | Mapping[str, Any] | Sequence[Any]


def load(services: Services, hub: str, source: Source, *, replace: bool) -> KnowledgeReport:
    """Each entity of `source` takes the place of the one with its name. With `replace`, all others go."""
    given = _read(source)
    with services.db.write(alone=True) as tx:
        before = stored.by_ids(tx, hub, given)
        changed = {key: entity for key, entity in given.items() if before.get(key) != entity}
        gone = stored.ids(tx, hub) - given.keys() if replace else set()
        stored.remove(tx, hub, gone | (changed.keys() & before.keys()))
        pairs = {(names.key(name), key) for key, each in changed.items() for name in (each.name, *each.aliases)}
        stored.add(tx, hub, changed, pairs, [link for key, each in changed.items() for link in _links(key, each)])
    added = len(given) - len(before)
    return KnowledgeReport(
        added=added, updated=len(changed) - added, unchanged=len(given) - len(changed), removed=len(gone)
    )


def _read(source: Source) -> dict[str, Entity]:
    if not isinstance(source, str | PathLike | Mapping | list | tuple):
        raise InputError(f"source: must be a path, a mapping or a list, not {type(source).__name__}")
    path = Path(source) if isinstance(source, str | PathLike) else None
    try:
        return entities_in(documents.read(path) if path else documents.checked(source))
    except InputError as error:
        raise InputError(f"{path or 'source'}: {error}") from None


def _links(key: str, entity: Entity) -> list[Link]:
    return [
        Link(names.key(value), label, key, entity.name, value, bool(label) and names.looks_like_name(value))
        for label, value in entity.fields
        if names.could_be_name(value)
    ]
