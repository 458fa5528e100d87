"""What callers get back from a removal."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Removed:
    """What a removal or an edit took away. It is false where nothing was found."""

    messages: int = 0
    """Messages deleted."""
    facts: int = 0
    """Facts deleted, older versions included."""
    rewritten: int = 0
    """Messages that stay, changed: an edited one, and replies and quotes that repeated what went."""
    threads: int = 0
    """Threads whose checkpoints were deleted."""
    unreached: tuple[str, ...] = ()
    """Ids of threads whose checkpoints a parent graph, a server or another checkpointer holds. Delete them there."""

    def __bool__(self) -> bool:
        return bool(self.messages or self.facts or self.rewritten)

    def __add__(self, other: "Removed") -> "Removed":
        return Removed(
            messages=self.messages + other.messages,
            facts=self.facts + other.facts,
            rewritten=self.rewritten + other.rewritten,
            threads=self.threads + other.threads,
            unreached=self.unreached + other.unreached,
        )
