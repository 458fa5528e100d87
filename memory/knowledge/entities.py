"""A hub's entities: finding them in a tree, however its author nested them, and storing them."""

import re
from collections.abc import Mapping
from functools import cache

from akira.language import fold, lexicon, stopwords
from akira.memory.knowledge.trees import Tree, below, refuse
from akira.state.reports import Entity, KnowledgeReport
from akira.storage import knowledge as stored
from akira.storage.knowledge import Link
from akira.storage.sql import Tx

MOST_WORDS = 12
LONGEST = 200
MOST_WORDS_UNDECLARED = 4

_WORD = re.compile(r"[^\W_]+[+#]{0,2}")  # C, C++ and C# are three things


def name_words(text: str) -> list[str]:
    return _WORD.findall(fold(text))


def folded_name(name: str) -> str:
    return " ".join(name_words(name))


def could_be_name(text: str) -> bool:
    return len(text) <= LONGEST and 0 < len(name_words(text)) <= MOST_WORDS and len(folded_name(text)) <= 2 * LONGEST


def looks_like_name(text: str) -> bool:
    """Whether a value is worth finding by itself: "TOTVS Protheus" is; "active" and "Yes" are not."""
    found = name_words(text)
    is_short = len(found) <= MOST_WORDS_UNDECLARED and len(text) > 1
    return is_short and text[0].isupper() and not stopwords().issuperset(found) and text not in ("True", "False")


Node = dict[str, Tree]

LONGEST_VALUE = 4000
LONGEST_LABEL = 200
MOST_FIELDS = 2000


def entities_in(tree: Tree) -> dict[str, Entity]:
    """By id. Raises InputError, naming the place, for anything that it would otherwise have to drop."""
    if isinstance(tree, str):
        refuse("", "must be a mapping or a list of entities, not plain text")
    reader = _Reader()
    reader.group(tree, "", "")
    if not reader.found:
        refuse("", "holds no entities")
    return reader.found


class _Reader:
    def __init__(self) -> None:
        self.found: dict[str, Entity] = {}

    def group(self, tree: Tree, place: str, kind: str) -> None:
        """Entities of one kind: a list of them, a mapping from their names, or just one."""
        if isinstance(tree, list):
            for index, item in enumerate(tree):
                self._item(item, below(place, index), kind)
        elif isinstance(tree, dict) and _key_for("name", tree):
            self._named(tree, place, kind)
        elif isinstance(tree, dict):
            for key, value in tree.items():
                if _is_group(key, value, at_top=not place):
                    self.group(value, below(place, key), "" if _means("collections", key) else key)
                else:
                    self._keyed(key, value, below(place, key), kind)

    def _item(self, item: Tree, place: str, kind: str) -> None:
        if isinstance(item, str):
            self._entity(item, place, kind)
        elif not isinstance(item, dict):
            self.group(item, place, kind)
        elif _name_key(item) is None and (source := _key_for("source", item)) and _key_for("target", item):
            self._relation(self._entity(item[source], below(place, source), ""), item, place, kind)
        elif _name_key(item):
            self._named(item, place, kind)
        elif any(isinstance(value, str) or (key.islower() and _is_plain(value)) for key, value in item.items()):
            refuse(place, 'has no name; give it a "name"')
        else:
            self.group(item, place, kind)

    def _keyed(self, key: str, value: Tree, place: str, kind: str) -> Entity:
        """An entity that stands under its name, or under a handle if it gives a name of its own."""
        if isinstance(value, dict) and _key_for("name", value):
            entity = self._named(value, place, kind)
            if not key.isdigit():
                self._aliases(entity, key, place)
            return entity
        entity = self._entity(key, place, kind)
        self._field(entity, "", value, place) if not isinstance(value, dict) else self._describe(entity, value, place)
        return entity

    def _named(self, node: Node, place: str, kind: str) -> Entity:
        key = _name_key(node) or ""
        entity = self._entity(node[key], below(place, key), kind)
        self._describe(entity, {other: value for other, value in node.items() if other != key}, place)
        return entity

    def _entity(self, name: Tree, place: str, kind: str) -> Entity:
        name = _name(name, place)
        entity = self.found.setdefault(folded_name(name), Entity(name=name))
        entity.kind = entity.kind or kind[:LONGEST_LABEL]
        return entity

    def _describe(self, entity: Entity, node: Node, place: str) -> None:
        for key, value in node.items():
            if _means("aliases", key):
                self._aliases(entity, value, below(place, key))
            elif key == _key_for("kind", node) and isinstance(value, str) and len(value) <= LONGEST_LABEL:
                entity.kind = value
            elif _means("wrappers", key):
                self._unwrap(entity, value, below(place, key), key)
            else:
                self._field(entity, key, value, below(place, key))

    def _aliases(self, entity: Entity, value: Tree, place: str) -> None:
        listed = isinstance(value, list)
        for index, alias in enumerate(value if isinstance(value, list) else [value] if value else []):
            name = _name(alias, below(place, index) if listed else place)
            if folded_name(name) != folded_name(entity.name) and name not in entity.aliases:
                entity.aliases.append(name)
            if len(entity.aliases) > MOST_FIELDS:
                refuse(place, f"has more than {MOST_FIELDS} aliases")

    def _unwrap(self, entity: Entity, value: Tree, place: str, label: str) -> None:
        if isinstance(value, list):
            for index, item in enumerate(value):
                self._unwrap(entity, item, below(place, index), label)
        elif not isinstance(value, dict) or (_name_key(value) and not _key_for("target", value)):
            self._field(entity, label, value, place)
        elif _key_for("target", value) and _key_for("label", value):
            self._relation(entity, value, place, label)
        else:
            for key, item in value.items():
                self._field(entity, key, item, below(place, key))

    def _relation(self, entity: Entity, node: Node, place: str, default: str) -> None:
        label_key, target_key = _key_for("label", node), _key_for("target", node) or ""
        label = _name(node[label_key], below(place, label_key)) if label_key else default
        if not node[target_key]:
            refuse(below(place, target_key), "must name an entity")
        self._field(entity, label, node[target_key], below(place, target_key))
        for key in node.keys() - {label_key, target_key, _key_for("source", node)}:
            self._field(entity, f"{label} {key}", node[key], below(place, key))

    def _field(self, entity: Entity, label: str, value: Tree, place: str) -> None:
        if isinstance(value, str):
            _add(entity, label, value, place)
        elif isinstance(value, list):
            for index, item in enumerate(value):
                self._field(entity, label, item, below(place, index))
        elif value and (key := _key_for("name", value)):
            # A name alone refers to an entity, and must not blank what another file says of it.
            name = self._named(value, place, "").name if len(value) > 1 else _name(value[key], below(place, key))
            _add(entity, label, name, place)
        elif value:
            for key, item in value.items():
                if isinstance(item, dict) and not key.islower():
                    _add(entity, label, self._keyed(key, item, below(place, key), "").name, place)
                else:
                    self._field(entity, f"{label} {key}".strip(), item, below(place, key))


def _is_plain(value: Tree) -> bool:
    return isinstance(value, list) and not any(isinstance(item, dict) for item in value)


def _is_group(key: str, value: Tree, *, at_top: bool) -> bool:
    """Whether `key` heads several entities, as "clients" does, or is the name of one, as "Acme" is."""
    if isinstance(value, list):
        return not _is_plain(value) or (at_top and key.islower())
    if not isinstance(value, dict) or not value or _key_for("name", value):
        return False
    if any(_means("aliases", inner) or _means("wrappers", inner) for inner in value):
        return not any(isinstance(item, str) for item in value.values()) and any(
            _means("collections", inner) for inner in value
        )
    nested = all(isinstance(item, dict | list | None) for item in value.values())
    capitalised = not any(inner.islower() for inner in value)
    if key.islower():
        return nested and (at_top or capitalised)
    return at_top and capitalised and all(isinstance(item, dict) for item in value.values())


def _add(entity: Entity, label: str, value: str, place: str) -> None:
    if len(value) > LONGEST_VALUE:
        refuse(place, f"is longer than {LONGEST_VALUE} characters")
    if len(label) > LONGEST_LABEL:
        refuse(place, f"has a key longer than {LONGEST_LABEL} characters")
    if len(entity.fields) >= MOST_FIELDS:
        refuse(place, f"gives one entity more than {MOST_FIELDS} values")
    pair = (" ".join(label.split()), " ".join(value.split()))
    if value and pair not in entity.fields:
        entity.fields.append(pair)


def _name(value: Tree, place: str) -> str:
    if not isinstance(value, str) or not could_be_name(value):
        refuse(place, f"a name must be text of 1 to {MOST_WORDS} words and at most {LONGEST} characters")
    return " ".join(value.split())


def _name_key(node: Node) -> str | None:
    return _key_for("name", node) or _key_for("fallback_name", node)


def _key_for(meaning: str, node: Node) -> str | None:
    present = {folded_name(key): key for key in node}
    return next((present[key] for key in _keys(meaning) if key in present), None)


def _means(meaning: str, key: str) -> bool:
    return folded_name(key) in _keys(meaning)


@cache
def _keys(meaning: str) -> tuple[str, ...]:
    return tuple(folded_name(key) for data in lexicon("knowledge").values() for key in data[meaning].split(","))


def store(tx: Tx, hub: str, given: Mapping[str, Entity], *, replace: bool) -> KnowledgeReport:
    """Each takes the place of the one with its name. With `replace`, all others go."""
    before = stored.by_ids(tx, hub, given)
    changed = {key: entity for key, entity in given.items() if before.get(key) != entity}
    gone = stored.ids(tx, hub) - given.keys() if replace else set()
    stored.remove(tx, hub, gone | (changed.keys() & before.keys()))
    pairs = {(folded_name(name), key) for key, each in changed.items() for name in (each.name, *each.aliases)}
    stored.add(tx, hub, changed, pairs, [link for key, each in changed.items() for link in _links(key, each)])
    added = len(given) - len(before)
    return KnowledgeReport(
        added=added, updated=len(changed) - added, unchanged=len(given) - len(changed), removed=len(gone)
    )


def _links(key: str, entity: Entity) -> list[Link]:
    return [
        Link(folded_name(value), label, key, entity.name, value, bool(label) and looks_like_name(value))
        for label, value in entity.fields
        if could_be_name(value)
    ]
