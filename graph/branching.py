"""LangGraph can go back to a checkpoint and take another path. The journal cannot, so such a run is refused.

Without these checks, regenerating would return the old answer, and an edit would be ignored or stored twice.
"""

from collections.abc import Mapping
from typing import Any

from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from langgraph.types import StateSnapshot

from akira.privacy import off_record
from akira.state.errors import InputError
from akira.state.inputs import Message
from akira.state.journal import Scope
from akira.storage import journal
from akira.storage.sql import Tx

INSTEAD = "Send a new message, or change a stored one with edit_message or delete_message"


def latest_of(config: RunnableConfig) -> RunnableConfig | None:
    """The address of the thread's latest checkpoint, if `config` names a particular one."""
    given: Mapping[str, Any] = config.get("configurable", {})
    if not given.get("checkpoint_id"):
        return None
    return {
        "configurable": {key: value for key, value in given.items() if key not in ("checkpoint_id", "checkpoint_map")}
    }


def refuse_going_back(chosen: StateSnapshot, latest: StateSnapshot) -> None:
    """Stepping back within a turn that has no reply yet undoes nothing, and is allowed."""
    replies = _reply_ids(latest)
    if replies and replies[-1] not in _reply_ids(chosen):
        raise InputError(f"checkpoint_id: a reply was recorded after it, and a turn cannot be undone. {INSTEAD}")


def refuse_an_edit(tx: Tx, scope: Scope, message: Message) -> None:
    entry = journal.by_id(tx, scope, str(message.id))
    if entry and off_record.is_placeholder(entry):
        return
    if entry and entry.person == scope.person and entry.role == "user" and entry.text != message.text:
        raise InputError(f"id: this message is stored with another text. {INSTEAD}")


def _reply_ids(state: StateSnapshot) -> list[str | None]:
    return [message.id for message in state.values.get("messages", ()) if isinstance(message, AIMessage)]
