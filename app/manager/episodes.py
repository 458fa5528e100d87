"""Listing episodes."""

from akira.manager.front import Front, twin
from akira.memory import episodes
from akira.state.checks import check_count
from akira.state.episodes import Episode
from akira.state.inputs import Conversation


class Episodes(Front):
    def episodes(self, conversation: Conversation, *, limit: int = 100) -> list[Episode]:
        """The room's latest episodes, oldest first. The last may still be open."""
        check_count("limit", limit)
        with self._reading(conversation) as (core, tx, scope):
            return episodes.listed(core, tx, scope, limit)

    aepisodes = twin(episodes)
