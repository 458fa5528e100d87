"""Searching memory, and rebuilding what the search stands on."""

from collections.abc import Collection

from akira.manager.front import Front, twin
from akira.memory import recall
from akira.state.checks import check_count, checked
from akira.state.inputs import Conversation, Text
from akira.state.recall import ReindexReport
from akira.state.results import MemoryKind, Recalled


class Recall(Front):
    def recall(
        self, conversation: Conversation, query: str, *, limit: int = 12, kinds: Collection[MemoryKind] | None = None
    ) -> list[Recalled]:
        """What this conversation may remember about `query`, best first. It changes nothing.

        The query may name a speaker ("o que disse a Ana?") or a date ("em março"). `kinds` narrows the search to
        some of "message", "fact", "episode" and "knowledge".
        """
        query, limit = checked("query", Text, query), check_count("limit", limit)
        kinds = None if kinds is None else checked("kinds", frozenset[MemoryKind], kinds)
        with self._reading(conversation) as (core, _, scope):
            pass  # the search may wait for an embedder, which no transaction should
        return recall.search(core, scope, query, limit=limit, kinds=kinds)

    def reindex(self, *, hub: str = "default") -> ReindexReport:
        """Build the hub's word index anew, and its vectors if an embedder is set: for use after changing that.

        Raises ModelError if the embedder fails. The word index is complete by then, and calling again is safe.
        """
        return recall.rebuild(self._core(hub), hub)

    arecall = twin(recall)
    areindex = twin(reindex)
