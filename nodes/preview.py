"""What the model would be shown for a message, without storing it or calling a model."""

from akira.memory import summary
from akira.memory.context import quotes, window
from akira.memory.context.gathering import TurnContext, gather
from akira.memory.context.prompt import Prompt
from akira.memory.services import Services
from akira.nodes.run import RunContext
from akira.nodes.steps import tools
from akira.nodes.steps.receiving import redacted
from akira.state.inputs import Conversation, Message
from akira.state.journal import Entry
from akira.state.results import Recalled
from akira.storage import journal


def preview(
    services: Services, conversation: Conversation, message: Message, instructions: str | None, *, is_callers: bool
) -> tuple[Prompt, list[Recalled]]:
    """The prompt for a model of the caller's own, or else for the conversation's."""
    redact = services.redactor_of(conversation.hub)
    message = redacted(redact, message)
    with services.reading(conversation) as (tx, scope):
        run = RunContext.read(services, tx, conversation, scope, is_callers=is_callers)
        lines, cursor = window.catch_up(tx, scope, services.settings.window_size)
        quote = message.quote
        quoted = journal.by_id(tx, scope, quote.message_id) if quote and quote.message_id else None
        entry = Entry(
            key=0,
            position=cursor["position"] + 1,
            id=str(message.id),
            person=scope.person,
            role="user",
            author=conversation.user,
            name=message.name,
            text=message.text,
            sent_at=services.now(),
            kind=message.kind,
            forwarded=message.forwarded,
            quote=quote.model_dump(exclude_none=True) if quote else None,
            quoted=quoted.key if quoted else None,
        )
        mental = summary.anticipate(services, tx, scope, entry, quoted)
    instructions = instructions and redact(instructions)
    context = TurnContext(entry, lines, mental, quotes.analyse(entry, quoted), run.responder.persona, instructions)
    return gather(services, scope, context, tools.for_memory(run))
