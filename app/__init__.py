"""Memory for chat bots in private and group chats.

The names below are the public interface. They load on first use, because this file runs before every other module.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from akira.graph import build_graph
    from akira.http import create_app
    from akira.language.redaction import redact
    from akira.manager import ChatManager
    from akira.middleware import AkiraMiddleware
    from akira.state.episodes import Episode
    from akira.state.errors import AkiraError, BusyError, InputError, IsolationError, ModelError, StorageError
    from akira.state.facts import Fact
    from akira.state.graph import ToolContext
    from akira.state.imports import ImportReport
    from akira.state.inputs import Conversation, Message, Quote
    from akira.state.knowledge import KnowledgeReport
    from akira.state.notes import Note
    from akira.state.ownership import Removed
    from akira.state.recall import ReindexReport
    from akira.state.results import ConversationInfo, Prepared, Recalled, Reply, Session, StoredMessage
    from akira.state.settings import Specialist
    from akira.state.summary import MentalSummary
    from akira.whatsapp import whatsapp_id

_HOMES = {
    "akira.graph": ["build_graph"],
    "akira.http": ["create_app"],
    "akira.manager": ["ChatManager"],
    "akira.language.redaction": ["redact"],
    "akira.middleware": ["AkiraMiddleware"],
    "akira.state.episodes": ["Episode"],
    "akira.state.errors": ["AkiraError", "BusyError", "InputError", "IsolationError", "ModelError", "StorageError"],
    "akira.state.facts": ["Fact"],
    "akira.state.graph": ["ToolContext"],
    "akira.state.imports": ["ImportReport"],
    "akira.state.inputs": ["Conversation", "Message", "Quote"],
    "akira.state.knowledge": ["KnowledgeReport"],
    "akira.state.notes": ["Note"],
    "akira.state.ownership": ["Removed"],
    "akira.state.recall": ["ReindexReport"],
    "akira.state.results": ["ConversationInfo", "Prepared", "Recalled", "Reply", "Session", "StoredMessage"],
    "akira.state.settings": ["Specialist"],
    "akira.state.summary": ["MentalSummary"],
    "akira.whatsapp": ["whatsapp_id"],
}

__all__ = [
    "AkiraError",
    "AkiraMiddleware",
    "BusyError",
    "ChatManager",
    "Conversation",
    "ConversationInfo",
    "Episode",
    "Fact",
    "ImportReport",
    "InputError",
    "IsolationError",
    "KnowledgeReport",
    "MentalSummary",
    "Message",
    "ModelError",
    "Note",
    "Prepared",
    "Quote",
    "Recalled",
    "ReindexReport",
    "Removed",
    "Reply",
    "Session",
    "Specialist",
    "StorageError",
    "StoredMessage",
    "ToolContext",
    "build_graph",
    "create_app",
    "redact",
    "whatsapp_id",
]

if not TYPE_CHECKING:

    def __getattr__(name):
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(home), name)
        raise AttributeError(f"module 'akira' has no attribute {name!r}")

    def __dir__():
        return __all__
