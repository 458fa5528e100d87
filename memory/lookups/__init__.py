"""The tools with which a model looks things up in its conversation's memory."""

from akira.memory.lookups.results import Lookups
from akira.memory.lookups.tools import NAMES, SEARCH, is_ours, our_tool, tools_of

__all__ = ["NAMES", "SEARCH", "Lookups", "is_ours", "our_tool", "tools_of"]
