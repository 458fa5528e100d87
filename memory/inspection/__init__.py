"""What an operator asks of memory: who is there, what they said, and what a reply was given and why."""

from akira.memory.inspection.people import FactHistory, fact_histories
from akira.memory.inspection.replies import Explanation, explain, explain_preview

__all__ = ["Explanation", "FactHistory", "explain", "explain_preview", "fact_histories"]
