"""Listing, adding and restoring facts."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from akira.manager.front import Front, twin
from akira.memory import facts, recall
from akira.state.checks import check_id, check_text, checked
from akira.state.facts import MAX_FACT, MAX_TAGS, Fact, FactStatus
from akira.state.inputs import Conversation, Id

_Tags = Annotated[list[Id], Field(max_length=MAX_TAGS)]
_Short = Annotated[str, Field(max_length=MAX_FACT)]


class Facts(Front):
    def facts(self, conversation: Conversation, *, status: FactStatus | Literal["all"] = "active") -> list[Fact]:
        """This user's facts in this room, oldest first.

        A fact is "superseded" once its user has contradicted it, and "archived" after long disuse.
        """
        checked("status", Literal[FactStatus, "all"], status)
        with self._reading(conversation) as (core, tx, scope):
            return facts.listed(core, tx, scope, None if status == "all" else status)

    def remember(self, conversation: Conversation, text: str, *, tags: Sequence[str] = ()) -> Fact:
        """Add a fact about this user in this room. It supersedes what it contradicts, and is never archived."""
        text, tags = checked("text", _Short, check_text("text", text)), checked("tags", _Tags, tags)
        with self._writing(conversation) as (core, tx, scope):
            fact = facts.remember(core, tx, scope, text, tags)
            recall.schedule_vectors(core, tx, scope)
            return fact

    def restore_fact(self, conversation: Conversation, fact_id: str) -> Fact:
        """Make one of this user's archived facts active again."""
        check_id("fact_id", fact_id)
        with self._writing(conversation) as (core, tx, scope):
            return facts.restore(core, tx, scope, fact_id)

    afacts = twin(facts)
    aremember = twin(remember)
    arestore_fact = twin(restore_fact)
