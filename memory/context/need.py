"""Whether a message needs memory, judged before anything is ranked."""

from enum import Enum, auto
from functools import reduce

import numpy as np

from akira.language.signals import LIKELY
from akira.memory.recall import matching
from akira.memory.recall.messages import Query, readable
from akira.memory.recall.question import speakers
from akira.state.journal import Scope
from akira.storage import journal
from akira.storage.sql import Tx

# In log odds that anybody could answer the message. They start from the learned signals.
ALL_WORDS_NEW = 1.5
"""Added where the room has never used any of its words, and in part where it has used some."""
SAID_TOGETHER = -2.0
"""Added where one message has them all."""
NONE_FROM, PAST_BELOW = 1.0, -0.3
SUREST = 0.999


class Need(Enum):
    NONE = auto()
    """It gets no memory. If that is wrong, the model can still search."""
    PERHAPS = auto()
    PAST = auto()


def of(tx: Tx, scope: Scope, query: Query) -> Need:
    question = query.question
    names_someone = scope.in_group and speakers(question, readable(scope, query.members), question.subject).people
    if names_someone or question.asks_memory or question.periods or question.signals["advice"] >= LIKELY:
        return Need.PAST
    words = [term for term in question.subject if not term.isdigit()]
    stored = matching.postings(tx, scope, words, journal.head(tx, scope.room).position)
    uses = [np.setdiff1d(each.positions, list(query.shown), assume_unique=True) for each in stored.values()]
    chance = np.clip(max(question.signals["general"], question.signals["small_talk"]), 1 - SUREST, SUREST)
    odds = np.log(chance / (1 - chance)) + ALL_WORDS_NEW * (1 - sum(map(bool, map(len, uses))) / max(len(words), 1))
    if len(uses) == len(words) > 1 and len(reduce(np.intersect1d, uses)):
        odds += SAID_TOGETHER
    if odds >= NONE_FROM and not question.about_asker:
        return Need.NONE
    return Need.PAST if odds < PAST_BELOW else Need.PERHAPS
