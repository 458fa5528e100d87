"""Whether a turn needs memory, and what it searches for: its message, and at a lower weight what that leans on."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import timedelta
from enum import Enum, auto
from functools import lru_cache, reduce
from itertools import islice, takewhile

import numpy as np

from akira.language.grammar import ASKING
from akira.language.reading import read as read_text
from akira.language.signals import LIKELY
from akira.language.tokens import without_bot
from akira.memory.recall import matching, question, similarity
from akira.memory.recall.indexing import analysers
from akira.memory.recall.messages import Query, Within, period_to_catch_up, readable
from akira.memory.recall.question import Cue, speakers
from akira.memory.services import Services
from akira.memory.summary.reading import parse
from akira.state.journal import Entry, Line, Scope, time_of
from akira.state.summary import MentalSummary
from akira.storage import directory, journal
from akira.storage.directory import Member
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


def need_of(tx: Tx, scope: Scope, query: Query) -> Need:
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


# What the words of each cue count for, where those of the message are 1.
SUBJECT = 0.9
QUOTED = 0.7
TURN_BEFORE = 0.8
ITS_REPLY = 0.4
MAY_FOLLOW_UP = 0.25
"""The probability from which a message is searched for together with the turn before it."""
SURELY_FOLLOWS_UP = 0.9
TURNS_BACK = 2
CUE_LENGTH = 400
BURST = timedelta(minutes=1)
MAY_ASK = 0.2
"""The probability from which a statement is taken to ask for advice, a catch-up or a thread."""


def is_recall_off(services: Services, scope: Scope) -> bool:
    return 0 in (services.settings.recall_limit, scope.profile.memory_tokens)


class Asking:
    """Made outside a transaction, because it may wait for an embedder."""

    def __init__(
        self,
        services: Services,
        scope: Scope,
        entry: Entry,
        window: Sequence[Line],
        summary: MentalSummary,
        quoted: str,
        persona: str,
        *,
        can_search: bool = False,
    ) -> None:
        self._scope, self._entry, self._window, self._now = scope, entry, window, services.now()
        names = [*scope.profile.bot_names, *_called_by(entry.text, persona)]
        self.text = without_bot(entry.text, names)
        subject = summary.resolved.removeprefix(entry.text) if summary.resolved.startswith(entry.text) else ""
        cues = [Cue(subject, SUBJECT), Cue(quoted, QUOTED)]
        if not quoted and (subject or _leans(self.text)):
            cues += _turns_before(entry, window, services.settings.episode_silence)
        self._cues = [Cue(without_bot(text[:CUE_LENGTH], names), weight) for text, weight in cues if text.strip()]
        self.with_subject = f"{self.text}{subject}"
        is_chatter = entry.opens_the_chat or question.is_chatter(self.text, leans=bool(self._cues))
        self.recalls = not (is_chatter or is_recall_off(services, scope))
        calls_the_bot, language = self.text != entry.text, summary.language or scope.profile.language
        self.is_remark = self.recalls and not calls_the_bot and _is_remark(self.text, language)
        """It tells something, and asks for nothing."""
        leant_on = [cue.text for cue in self._cues if cue.weight >= QUOTED]
        self.need = Need.PAST
        if can_search and self.recalls:
            # A follow-up needs memory if what it follows did.
            follows = bool(quoted) or _leans(self.text, SURELY_FOLLOWS_UP)
            with services.db.read() as tx:
                shown = {line["key"] for line in window[-2 * TURNS_BACK :]}
                judged = leant_on[-1] if follows and leant_on else self.text
                self.need = need_of(tx, scope, self._query(tx, judged, [], directory.members(tx, scope.room), shown))
            if follows and self.need is Need.NONE:
                self.need = Need.PERHAPS
        sought, only_for_knowledge = " ".join([*leant_on, self.text]), self.need is Need.NONE
        self.vector = (
            similarity.embed_query(services, scope, sought, only_for_knowledge=only_for_knowledge)
            if self.recalls
            else None
        )
        self.cues_for_knowledge = [*self._cues, *(Cue(each, TURN_BEFORE) for each in _burst_before(entry, window))]

    def query(self, tx: Tx, members: Sequence[Member], in_view: Collection[int]) -> Query:
        query = self._query(tx, self.text, self._cues, members, in_view)
        within = Within(span=period_to_catch_up(tx, self._scope, query.question, self._now))
        return replace(query, vector=self.vector, within=within, first_hits=0 if self.is_remark else query.first_hits)

    def _query(
        self, tx: Tx, text: str, cues: Sequence[Cue], members: Sequence[Member], in_view: Collection[int]
    ) -> Query:
        using = analysers(tx, self._scope)
        asked = question.read(text, self._now, self._scope.profile.zone, using, cues)
        positions = {self._entry.position, *(line["position"] for line in self._window if line["key"] in in_view)}
        return Query(asked, using[0], None, members, positions)


def _is_remark(text: str, language: str) -> bool:
    """People leave out question marks, so any sign of asking counts against it."""
    reading = read_text(text)
    may_ask = max(reading.signals[label] for label in ("advice", "catch_up", "thread")) >= MAY_ASK
    if reading.is_question or may_ask or question.asks_memory(reading.words):
        return False
    parsed = parse(text, language)
    return parsed.narrates and not parsed.has(*ASKING)


def _leans(text: str, likelihood: float = MAY_FOLLOW_UP) -> bool:
    return read_text(text).signals["follow_up"] >= likelihood


def _turns_before(entry: Entry, window: Sequence[Line], silence: float) -> list[Cue]:
    """The last question and its reply; and the one before, if that was a follow-up too.

    Searching with those words again finds what that turn recalled, and what stands around it.
    """
    sitting = [
        line
        for line in window
        if line["key"] != entry.key and abs((entry.sent_at - time_of(line)).total_seconds()) <= silence
    ]
    own = [line for line in sitting if line["person"] == entry.person]
    cues: list[Cue] = []
    for line in reversed(own or sitting):
        cues.append(Cue(line["text"], TURN_BEFORE if line["role"] == "user" else ITS_REPLY))
        if line["role"] == "user" and not _leans(line["text"]):
            break
    return cues[: 2 * TURNS_BACK]


def _burst_before(entry: Entry, window: Sequence[Line]) -> list[str]:
    """The asker's messages of the last moments that have had no answer: "tem coxinha", before "e quanto é?"."""
    own = (line for line in reversed(window) if line["person"] == entry.person and line["key"] != entry.key)
    burst = takewhile(lambda line: line["role"] == "user" and entry.sent_at - time_of(line) <= BURST, own)
    return [
        f"{line['text']} {line.get('quote', {}).get('text', '')}"[:CUE_LENGTH] for line in islice(burst, 2 * TURNS_BACK)
    ]


def _called_by(text: str, persona: str) -> list[str]:
    """The message's first word, if the persona gives the bot that name: "Kamba, onde é o jantar?"."""
    first = text[:40].replace(",", " ").split()[:1]
    return [word for word in first if word.lower() in _names_in(persona)]


@lru_cache(maxsize=64)
def _names_in(persona: str) -> frozenset[str]:
    """The first name in a persona, as in "You are Akira" or "És o Kamba"."""
    names = [word.strip(",.:;!") for word in persona.split()[1:5] if word[0].isupper()]
    return frozenset(name.lower() for name in names[:1])
