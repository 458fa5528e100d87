"""Our messages and replies as LangChain messages, which is how they cross the graph's edge."""

from dataclasses import asdict
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from akira.state.inputs import Message
from akira.state.results import Reply

EXTRAS = ("sent_at", "kind", "forwarded", "metadata")
"""The fields of a Message that travel in `additional_kwargs`."""

MEDIA_BLOCKS = {"image": "image", "image_url": "image", "audio": "audio", "video": "video", "file": "document"}


def to_human(message: Message) -> HumanMessage:
    extras = message.model_dump(mode="json", include=set(EXTRAS), exclude_defaults=True)
    if extras.get("metadata") == {}:
        del extras["metadata"]
    return HumanMessage(message.text, id=message.id, name=message.name, additional_kwargs=extras)


def from_human(message: BaseMessage, quote: Any = None) -> Message:
    """Of media in the content only its kind is kept."""
    extras = {name: value for name in EXTRAS if (value := message.additional_kwargs.get(name)) is not None}
    for block in message.content if isinstance(message.content, list) else ():
        if isinstance(block, dict) and (kind := MEDIA_BLOCKS.get(str(block.get("type")))):
            extras.setdefault("kind", kind)
    return Message(text=str(message.text), id=message.id, name=message.name, quote=quote, **extras)


def to_ai(reply: Reply) -> AIMessage:
    details = asdict(reply)
    return AIMessage(details.pop("text"), id=details.pop("message_id"), response_metadata={"akira": details})


def from_ai(message: BaseMessage) -> Reply:
    return Reply(text=str(message.text), message_id=str(message.id), **message.response_metadata["akira"])
