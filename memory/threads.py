"""A LangGraph thread belongs to one conversation, for good."""

from collections.abc import Iterable

from akira.memory.services import Services
from akira.state.errors import InputError, IsolationError
from akira.state.inputs import Conversation
from akira.state.journal import Scope
from akira.storage import directory, threads
from akira.storage.sql import Tx
from akira.storage.threads import Thread

REFUSAL = "this thread belongs to another conversation"


def is_bound(tx: Tx, scope: Scope, thread_id: str, *, held_elsewhere: bool) -> bool:
    thread = threads.find(tx, thread_id)
    return thread is not None and _is_of(thread, scope) and thread.held_elsewhere >= held_elsewhere


def bind(services: Services, conversation: Conversation, thread_id: str, *, held_elsewhere: bool) -> None:
    """Record the thread as the conversation's. If it is another's, raise and write nothing."""
    with services.db.locks.hold(f"thread:{thread_id}"):
        with services.db.read() as tx:
            thread, scope = threads.find(tx, thread_id), services.find(tx, conversation)
        if thread and not _is_of(thread, scope):
            if thread_id != conversation.id:
                raise IsolationError(REFUSAL)
            # Anyone can compute this id. Whoever took it first must not lock its owner out.
            services.db.checkpointer.delete_thread(thread_id)
        with services.db.write() as tx:
            scope = services.enter(tx, conversation)
            threads.bind(tx, Thread(thread_id, scope.room, scope.person, held_elsewhere))


def owner(all_services: Iterable[Services], thread_id: str) -> tuple[Services, Conversation]:
    """Whose thread this is, for a run that resumes and so brings no input."""
    for services in all_services:
        with services.db.read() as tx:
            thread = threads.find(tx, thread_id)
            if thread and (user := directory.user_id(tx, thread.room, thread.person)):
                hub, _, group = directory.describe_room(tx, thread.room)
                return services, Conversation(user=user, group=group, hub=hub)
    raise InputError("messages: there is no input, and no turn to resume on this thread")


def _is_of(thread: Thread, scope: Scope) -> bool:
    return (thread.room, thread.person) == (scope.room, scope.person)
