"""Taking a prompt apart."""

import re

_SECTION = re.compile(r"<(\w+)>\n(.*?)\n</\1>(?:\n\n|\n?$|(?=\n))", re.DOTALL)


def sections(prompt):
    return dict(_SECTION.findall(prompt))


def chat_of(call):
    """The texts of a model call's messages, less the system message and this turn's sections."""
    return [_SECTION.sub("", message.text) for message in call[1:]]
