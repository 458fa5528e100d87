"""Reading and writing a hub's knowledge."""

from collections.abc import Collection, Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

from sqlalchemy import Table, bindparam, delete, func, select, union

from akira.state.reports import Entity
from akira.storage.sql import Tx, batches, insert_missing
from akira.storage.tables.hubs import entities, entity_links, entity_names


class Link(NamedTuple):
    """A field of `entity` whose value may name another."""

    target: str
    label: str
    entity: str
    entity_name: str
    target_name: str
    is_name: bool


_entity, _name, _link = entities.c, entity_names.c, entity_links.c
_HUB: Any = bindparam("hub")
_NAMES: Any = bindparam("names", expanding=True)
_ANY = select(_entity.id).where(_entity.hub == _HUB).limit(1)
_BY_IDS = select(entities).where(_entity.hub == _HUB, _entity.id.in_(_NAMES))
_CALLED = select(_name.name, _name.entity).where(_name.hub == _HUB, _name.name.in_(_NAMES)).order_by(_name.entity)
_KNOWN = union(
    select(_name.name).where(_name.hub == _HUB, _name.name.in_(_NAMES)),
    select(_link.target).where(_link.hub == _HUB, _link.target.in_(_NAMES), _link.is_name),
)
_RANKED = (
    select(entity_links, func.row_number().over(partition_by=_link.label, order_by=_link.entity).label("rank"))
    .where(_link.hub == _HUB, _link.target.in_(_NAMES))
    .subquery()
)
_LINKS_TO = (
    select(*(_RANKED.c[name] for name in Link._fields))
    .where(_RANKED.c.rank <= bindparam("limit"))
    .order_by(_RANKED.c.rank, _RANKED.c.label)
)


def has_any(tx: Tx, hub: str) -> bool:
    return tx.execute(_ANY, {"hub": hub}).first() is not None


def ids(tx: Tx, hub: str) -> set[str]:
    return set(tx.scalars(select(_entity.id).where(_entity.hub == hub)))


def by_ids(tx: Tx, hub: str, wanted: Collection[str]) -> dict[str, Entity]:
    return {
        row.id: Entity(name=row.name, kind=row.kind, aliases=row.aliases, fields=[tuple(pair) for pair in row.fields])
        for batch in batches(wanted)
        for row in tx.execute(_BY_IDS, {"hub": hub, "names": batch})
    }


def known(tx: Tx, hub: str, names: Collection[str]) -> set[str]:
    """Those of the folded `names` that an entity has, or refers to as a name."""
    return {name for batch in batches(names) for name in tx.scalars(_KNOWN, {"hub": hub, "names": batch})}


def called(tx: Tx, hub: str, names: Collection[str]) -> dict[str, list[str]]:
    """The ids of the entities that have each of the folded `names`."""
    found: dict[str, list[str]] = {}
    for batch in batches(names):
        for name, entity in tx.execute(_CALLED, {"hub": hub, "names": batch}):
            found.setdefault(name, []).append(entity)
    return found


def links_to(tx: Tx, hub: str, names: Collection[str], limit: int) -> list[Link]:
    """The fields whose value is one of the folded `names`: up to `limit` for each label, the labels in turn."""
    return [Link(*row) for row in tx.execute(_LINKS_TO, {"hub": hub, "names": list(names), "limit": limit})]


def add(
    tx: Tx, hub: str, new: Mapping[str, Entity], names: Collection[tuple[str, str]], links: Collection[Link]
) -> None:
    """Store entities by id, with their pairs of folded name and id, and their links."""
    _insert(tx, entities, [{"hub": hub, "id": key, **asdict(entity)} for key, entity in new.items()])
    _insert(tx, entity_names, [{"hub": hub, "name": name, "entity": key} for name, key in names])
    _insert(tx, entity_links, [{"hub": hub, **link._asdict()} for link in links])


def remove(tx: Tx, hub: str, gone: Collection[str]) -> None:
    for batch in batches(gone):
        tx.execute(delete(entities).where(_entity.hub == hub, _entity.id.in_(batch)))
        for table in (entity_names, entity_links):
            tx.execute(delete(table).where(table.c.hub == hub, table.c.entity.in_(batch)))


def _insert(tx: Tx, table: Table, rows: list[dict[str, Any]]) -> None:
    if rows:
        tx.execute(insert_missing(tx, table), rows)
