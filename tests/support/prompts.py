"""Taking a prompt apart."""

import re

_SECTION = re.compile(r"<(\w+)>\n(.*?)\n</\1>(?:\n\n|\n?$|(?=\n))", re.DOTALL)


def sections(prompt):
    return dict(_SECTION.findall(prompt))


def chat_of(call):
    """The texts of a model call's messages, less the system message and this turn's sections."""
    return [_SECTION.sub("", message.text) for message in call[1:]]


def bury(chat, conversation):
    """Push all that was said out of the latest messages."""
    for _ in range(27):
        chat.listen(conversation, "ok")


def shown(chat, conversation, text="bom dia"):
    """The sections that a message would get."""
    return sections(chat.preview(conversation, text).notes)
