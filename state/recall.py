"""What `reindex` reports."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class ReindexReport:
    """What was built anew."""

    rooms: int
    messages: int
    vectors: int
