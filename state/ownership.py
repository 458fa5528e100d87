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
    pending: bool = False
    """The text is out of memory, and a worker has yet to wipe its last copies. `flush` waits for that."""
    message_ids: tuple[str, ...] = ()
    """The ids of the messages that `forget` or `delete_message` deleted, or that a dry run would."""
    rewritten_ids: tuple[str, ...] = ()
    """The ids of the messages that such a call or an edit rewrote. A dry run adds those left to a worker."""

    def __bool__(self) -> bool:
        return bool(self.messages or self.facts or self.rewritten)

    def __add__(self, other: "Removed") -> "Removed":
        return Removed(
            messages=self.messages + other.messages,
            facts=self.facts + other.facts,
            rewritten=self.rewritten + other.rewritten,
            threads=self.threads + other.threads,
            unreached=self.unreached + other.unreached,
            pending=self.pending or other.pending,
            message_ids=self.message_ids + other.message_ids,
            rewritten_ids=self.rewritten_ids + other.rewritten_ids,
        )
