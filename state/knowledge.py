"""A hub's entities and their relations."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True, kw_only=True)
class KnowledgeReport:
    """What a load did, in entities."""

    added: int
    updated: int
    unchanged: int
    removed: int


@dataclass(slots=True, kw_only=True)
class Entity:
    """Something with a name. A field whose value names another entity is a relation; any other is an attribute."""

    name: str
    kind: str = ""
    aliases: list[str] = field(default_factory=list)
    fields: list[tuple[str, str]] = field(default_factory=list)
    """Each a label and a value. A label repeats for each item of a list."""
