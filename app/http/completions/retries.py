"""OpenAI's messages have no ids. This gives each one an id that its retry gets too, and a new message does not."""

from datetime import timedelta

from starlette.datastructures import Headers

from akira.http.completions.request import ChatRequest, header
from akira.memory.services import Services
from akira.state.checks import check_id
from akira.state.inputs import Conversation, storable
from akira.storage import journal
from akira.storage.sql import mark

LOOKED_BACK = 20
"""How many of the person's latest messages and replies a declared retry is looked for among."""
RETRY_WITHIN = timedelta(seconds=10)
"""After the reply, for a client that sends no history and does not say whether it is retrying."""


def message_id(services: Services, who: Conversation, body: ChatRequest, headers: Headers) -> tuple[str, bool]:
    """The id of the request's last message, and whether that message is stored already."""
    with services.reading(who) as (tx, scope):
        if given := header(headers, "x-akira-message-id") or header(headers, "idempotency-key"):
            return check_id("X-Akira-Message-Id", given), journal.key_of(tx, scope.room, given) is not None
        redact = services.redactor(scope.profile)
        ending = [redact(storable(each.text)) for each in body.talk[-len(body.unanswered) - 1 :]]
        chat = headers.get("x-openwebui-chat-id", "")
        fingerprint = "oa-" + mark(tx, who.id, chat, len(body.talk), *ending).hex()[:20]
        latest = journal.latest_of_person(tx, scope, LOOKED_BACK)
        position, revision = journal.head(tx, scope.room)

    same = next((entry for entry in latest if entry.id.startswith(fingerprint)), None)
    tries_before = headers.get("x-stainless-retry-count")  # OpenAI's own clients count their retries
    if same and tries_before not in (None, "0"):
        return same.id, True
    if same and same is next(entry for entry in latest if entry.role == "user"):
        unanswered = same is latest[0]
        # The history would have grown by the reply, had the client seen it. Without history, "yes" may be said twice.
        has_history = len(body.talk) > 1
        just_now = tries_before is None and services.now() - latest[0].sent_at < RETRY_WITHIN
        if unanswered or has_history or just_now:
            return same.id, True
    # Nothing here is random, so two copies that arrive together get one id.
    return f"{fingerprint}-{revision}-{position}", False
