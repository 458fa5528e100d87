"""Memory commands in the chat: "o que lembras sobre mim?", "esquece 2", "forget everything"."""

from akira.privacy.commands.answering import Answer, answer
from akira.privacy.commands.planning import is_command

__all__ = ["Answer", "answer", "is_command"]
