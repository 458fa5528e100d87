"""What a bridge posts. Bridges are careless with types, so a field that cannot be read counts as absent."""

from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from akira.state.inputs import Id, Text

EARLIEST = datetime(2009, 1, 1, tzinfo=UTC)
"""WhatsApp is no older. A time before this stands for "not known"."""


def _or_absent(value: Any, read: ValidatorFunctionWrapHandler) -> Any:
    try:
        return read(value)
    except ValidationError:
        return None


def _text(value: Any) -> Any:
    """A number is taken for its digits, and blank text for none."""
    if isinstance(value, str):
        return value if value.strip() else None
    return str(value) if type(value) is int else value


def _seconds(value: Any) -> Any:
    """Baileys gives a time as a 64-bit integer, which JSON turns into two halves."""
    if isinstance(value, dict) and type(value.get("low")) is int:
        return value["low"] % 2**32
    return value


# An id or a message of the wrong type is refused: without it, the rest would be filed under someone else or lost.
Exact = Annotated[Id | None, BeforeValidator(_text)]
Said = Annotated[Text | None, BeforeValidator(_text)]
Loose = Annotated[Said, WrapValidator(_or_absent)]
Flag = Annotated[bool | None, WrapValidator(_or_absent)]
Time = Annotated[datetime | None, BeforeValidator(_seconds), WrapValidator(_or_absent)]


class ReplyMetadata(BaseModel):
    is_reply: Flag = None
    reply_to_bot: Flag = None
    quoted_author_name: Loose = None
    quoted_author_numero: Loose = None
    quoted_text_original: Loose = None
    context_hint: Loose = None


class BridgeMessage(BaseModel):
    """Any field may be null or absent, and unknown ones are ignored."""

    usuario: Loose = Field(None, description="The sender's display name.")
    numero: Exact = Field(None, description="The sender's id.")
    sender_jid: Exact = Field(None, description="The sender's JID. It outranks `numero`.")
    mensagem: Said = None
    tipo_conversa: Exact = Field(None, description="`pv` or `grupo`.")
    grupo_id: Exact = None
    message_id: Exact = None
    tipo_mensagem: Loose = None
    mensagem_citada: Loose = None
    reply_metadata: Annotated[ReplyMetadata | None, WrapValidator(_or_absent)] = None
    timestamp: Time = Field(
        None,
        validation_alias=AliasChoices("timestamp", "messageTimestamp"),
        description="When it was sent: seconds or milliseconds since 1970, or ISO 8601.",
    )

    def sent_at(self, now: datetime) -> datetime | None:
        """None where the bridge did not say, or its clock cannot be right."""
        if self.timestamp is None:
            return None
        moment = self.timestamp if self.timestamp.tzinfo else self.timestamp.replace(tzinfo=UTC)
        return moment if EARLIEST <= moment <= now else None
