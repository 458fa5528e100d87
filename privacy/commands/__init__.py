"""Memory commands in the chat: "o que lembras sobre mim?", "esquece 2", "forget everything"."""

from akira.privacy.commands.answering import Answer, answer
from akira.privacy.commands.planning import answers_the_room, plan
from akira.privacy.commands.questions import PROPOSE, proposal_tool, proposed, tools_for

__all__ = ["PROPOSE", "Answer", "answer", "answers_the_room", "plan", "proposal_tool", "proposed", "tools_for"]
