"""How well each message answers a question: by its words, by the talk around it, and by who said it and when."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from akira.memory.recall.indexing import Trait
from akira.memory.recall.matching import Match, Matches, rarity
from akira.memory.recall.question import Question, Speakers
from akira.storage.index import Lines

Floats = NDArray[np.floating]
Flags = NDArray[np.bool_]

# A message's rank is the weighted sum of its signals, on the scale of log odds.
WEIGHTS = {
    # The question's words in the message itself.
    "words": 2.2,
    "any_word": 0.6,
    "echo": -4.0,  # the same question, asked before
    "similarity": 4.0,
    # Those of the question's words that it lacks, in the talk around it.
    "question_before": 0.6,
    "own_turn_before": 0.5,
    "near": 0.9,
    "far": 0.7,
    "episode": 1.4,
    # Who and when.
    "speaker": 2.2,
    "in_period": 3.8,
    "near_period": 2.0,
    "tells_when": 1.8,
    "dates_itself": 1.0,
    # Whether it is the sort of message that tells something.
    "length": 0.35,
    "novelty": 0.5,
    "opens_episode": 0.5,
    "first_person": 0.3,
    "second_person": -0.25,
    "question": -0.3,
    "name": 0.7,
    "number": 0.5,
    "bot": -1.0,
}

SATURATION = 0.8  # BM25's k1
LENGTH_DISCOUNT = 0.3  # BM25's b
EPISODE_SATURATION = 1.5
NEAR_FADE = 0.7
FAR_FADE = 0.93
FAR_REACH = 16
SILENCE = 1800
# People tell of a thing for days after it, and announce it a little before.
FADE_AFTER_PERIOD = 7 * 86_400
FADE_BEFORE_PERIOD = 2 * 86_400

NAME_AS_WORD = 0.25
SPOKEN_TO = 0.3  # "you" is mostly a way of asking: "do you know ...?"
FIRST_NAMED = 0.3
SELF = 0.6
MISSING_WORD = 0.5
MISSING_NAME = 1.5
CONTEXT_COVERS = 0.8
UNSURE_DATE = 0.3  # a date's words count as words too: it may have been written in the message


@dataclass(frozen=True, slots=True)
class Inquiry:
    """Everything that ranking knows of a query."""

    question: Question
    asker: int
    speakers: Speakers
    matches: Matches
    spans: Sequence[tuple[float, float]]
    """The question's periods, in seconds since 1970."""
    similarity: Mapping[int, float]
    """By message key, from 0 to 1."""
    messages: int


class _Talk:
    """Lines cut into episodes by silence, and into turns: one speaker's burst of messages."""

    def __init__(self, lines: Lines) -> None:
        self.traits = np.unpackbits(lines["traits"][None], axis=0, bitorder="little").astype(bool)
        new_episode, new_turn = np.ones((2, len(lines)), bool)
        new_episode[1:] = (np.abs(np.diff(lines["sent_at"])) > SILENCE) | (np.diff(lines["position"]) > FAR_REACH)
        new_turn[1:] = new_episode[1:] | (np.diff(lines["person"] * 2 + self.traits[Trait.BOT]) != 0)
        self.episode, self.episode_starts = np.cumsum(new_episode) - 1, np.flatnonzero(new_episode)
        self.turn, self.turn_starts = np.cumsum(new_turn) - 1, np.flatnonzero(new_turn)
        self.turns_in = self.turn - self.turn[self.episode_starts][self.episode]

    def by_turn(self, values: Floats | Flags) -> Floats:
        """For each turn, the highest of `values`, which are mostly 0."""
        highest, places = np.zeros((len(values), len(self.turn_starts)), np.float32), np.flatnonzero(values > 0)
        rows, lines = np.divmod(places, len(self.turn))
        np.maximum.at(
            highest.ravel(), rows * highest.shape[1] + self.turn[lines], values.take(places).astype(np.float32)
        )
        return highest

    def turns_back(self, by_turn: Floats, back: int) -> Floats:
        """For each line, the value of the turn so many before its own, within its episode."""
        earlier: Floats = by_turn.take(self.turn - back, axis=-1, mode="clip") * (self.turns_in >= back)
        return earlier

    def spread(self, values: Floats, fade: float, reach: int) -> Floats:
        """For each line, the highest of `values` around it in its episode, fading with distance."""
        reached = values.copy()
        step = 1
        while step < reach:  # each round doubles the distance covered
            carried = np.float32(fade**step) * (self.episode[step:] == self.episode[:-step])
            from_before, from_after = reached[:, :-step] * carried, reached[:, step:] * carried
            np.maximum(reached[:, step:], from_before, out=reached[:, step:])
            np.maximum(reached[:, :-step], from_after, out=reached[:, :-step])
            step *= 2
        return reached


class Ranking:
    """Coverage is worked out at once and the signals on demand: for most turns, coverage shows that nothing fits."""

    def __init__(self, inquiry: Inquiry, lines: Lines, hidden: Flags) -> None:
        """`hidden` lines match nothing, so that the question lends no weight to the messages around it."""
        self._inquiry, self._lines = inquiry, lines
        self._talk = talk = _Talk(lines)
        self._asked = list(dict.fromkeys(each.asked for each in inquiry.matches.found))
        self._held = held = _held(inquiry, self._asked, lines) * ~hidden
        self._by_turn = talk.by_turn(held)
        self._replied_to = talk.turns_back(self._by_turn * talk.by_turn(talk.traits[[Trait.QUESTION]]), 1)
        self._near = talk.spread(held, NEAR_FADE, FAR_REACH // 2)
        # A message that holds some of the subject may leave the rest to its neighbours.
        context = np.maximum(self._replied_to, self._near * held.any(axis=0))
        self.coverage = _coverage(inquiry, self._asked, np.minimum(np.maximum(held, CONTEXT_COVERS * context), 1))
        """The share of the question's subject, weighted by rarity, that each message holds or replies to."""

    @cached_property
    def signals(self) -> dict[str, Floats | Flags]:
        inquiry, lines, talk, held = self._inquiry, self._lines, self._talk, self._held
        question = inquiry.question
        parts = np.array([_part_in_question(term, inquiry) for term in self._asked])
        weights = parts * [rarity(inquiry.matches.uses[term], inquiry.messages) for term in self._asked]
        # By the root of their sum: a long question gains on a short one, but does not drown the other signals.
        weights /= np.sqrt(max(weights.sum(), 1.0))
        is_question, words_held = talk.traits[Trait.QUESTION], np.count_nonzero(held, axis=0)
        in_period, near_period = _timing(lines["sent_at"], inquiry.spans)
        return {
            "words": weights @ held,
            "any_word": words_held > 0,
            "echo": is_question & (words_held > 0) & (words_held >= lines["length"]),
            "similarity": _by_key(inquiry.similarity, lines),
            "question_before": weights @ np.maximum(self._replied_to - held, 0),
            "own_turn_before": weights @ np.maximum(talk.turns_back(self._by_turn, 2) - held, 0),
            "near": weights @ (self._near - held),
            "far": weights @ (talk.spread(held, FAR_FADE, FAR_REACH) - held),
            "episode": _episode_match(held, talk, parts),
            "speaker": _speaker(inquiry, lines, talk.traits[Trait.BOT]),
            "in_period": in_period,
            "near_period": near_period,
            "tells_when": talk.traits[Trait.TIME] & question.asks_when,
            "dates_itself": talk.traits[Trait.TIME] & bool(question.periods),
            "length": np.log1p(lines["length"]),
            "novelty": np.log1p(lines["novelty"]),
            "opens_episode": 1 / (1 + talk.turns_in),
            "first_person": talk.traits[Trait.FIRST_PERSON],
            "second_person": talk.traits[Trait.SECOND_PERSON],
            "question": is_question,
            "name": talk.traits[Trait.NAME] & (not question.asks_when),
            "number": talk.traits[Trait.NUMBER],
            "bot": talk.traits[Trait.BOT],
        }

    @cached_property
    def odds(self) -> Floats:
        total: Floats = np.array([WEIGHTS[name] for name in self.signals]) @ np.array(list(self.signals.values()))
        return total


def _held(inquiry: Inquiry, asked: list[str], lines: Lines) -> Floats:
    """How strongly each line holds each asked term: about 1 for the word itself, once."""
    held, found = np.zeros((len(asked), len(lines)), np.float32), inquiry.matches.found
    if not found:
        return held
    positions, lengths = np.ascontiguousarray(lines["position"]), lines["length"]
    posted = np.concatenate([each.postings.positions for each in found])
    places = positions.searchsorted(posted)
    here = positions.take(places, mode="clip") == posted
    places, repeats = places[here], np.concatenate([each.postings.repeats for each in found])[here]
    of_match = np.repeat(np.arange(len(found)), [len(each.postings.positions) for each in found])[here]
    rows = np.array([asked.index(each.asked) for each in found])[of_match]
    worth = np.array([_worth(each, inquiry) for each in found])[of_match]
    damping = SATURATION * (1 - LENGTH_DISCOUNT + LENGTH_DISCOUNT * lengths[places] / max(lengths.mean(), 1))
    strength = worth * (1 + SATURATION) * repeats / (repeats + damping)
    np.maximum.at(held.ravel(), rows * len(lines) + places, strength.astype(np.float32))
    return held


def _worth(match: Match, inquiry: Inquiry) -> float:
    """A stand-in is worth no more than its own rarity."""
    if match.weight == 1:
        return 1
    uses = inquiry.matches.uses[match.asked]
    return (
        match.weight * rarity(uses + len(match.postings.positions), inquiry.messages) / rarity(uses, inquiry.messages)
    )


def _part_in_question(term: str, inquiry: Inquiry) -> float:
    if term in inquiry.speakers.terms:
        return NAME_AS_WORD
    return UNSURE_DATE if term in inquiry.question.dating else 1.0


def _episode_match(held: Floats, talk: _Talk, parts: Floats) -> Floats:
    """BM25 with each episode as one document."""
    counts = np.add.reduceat(held, talk.episode_starts, axis=1)
    having = np.count_nonzero(counts, axis=1)
    rarities = parts * np.log(1 + (len(talk.episode_starts) - having + 0.5) / (having + 0.5))
    scores = rarities / np.sqrt(rarities.sum() + 1) @ (counts / (counts + EPISODE_SATURATION))
    by_line: Floats = scores[talk.episode]
    return by_line


def _speaker(inquiry: Inquiry, lines: Lines, by_bot: Flags) -> Floats:
    """A bot's line carries the person that it answered, which does not make it theirs."""
    sender = np.where(by_bot, 0, lines["person"])
    named = inquiry.speakers.people
    fit = np.zeros(len(lines))
    if named:
        fit += (1 - FIRST_NAMED) * np.isin(sender, named) + FIRST_NAMED * (sender == named[0])
    elif inquiry.question.about_asker:
        fit += SELF * (sender == inquiry.asker)
    elif inquiry.question.about_bot:
        fit += SPOKEN_TO * by_bot
    return fit


def _timing(sent_at: NDArray[np.int64], spans: Sequence[tuple[float, float]]) -> tuple[Flags, Floats]:
    inside, closeness = np.zeros(len(sent_at), bool), np.zeros(len(sent_at))
    for start, end in spans:
        inside |= (start <= sent_at) & (sent_at < end)
        distance = np.maximum((sent_at - end) / FADE_AFTER_PERIOD, (start - sent_at) / FADE_BEFORE_PERIOD)
        closeness = np.maximum(closeness, np.exp(-np.maximum(distance, 0)))
    return inside, closeness * ~inside


def _by_key(values: Mapping[int, float], lines: Lines) -> Floats:
    return np.array([values.get(key, 0.0) for key in lines["key"].tolist()]) if values else np.zeros(len(lines))


def _coverage(inquiry: Inquiry, asked: list[str], covered: Floats) -> Floats:
    """A word that the room never used is often another way to put the question; an unknown name is not."""
    question = inquiry.question
    subject = question.subject - inquiry.speakers.terms or question.subject
    worth = {term: rarity(max(inquiry.matches.uses[term], 1), inquiry.messages) for term in subject}
    for term in subject.difference(term for term, row in zip(asked, covered, strict=True) if row.any()):
        worth[term] *= MISSING_NAME if question.words[term] in question.capitalised else MISSING_WORD
    share: Floats = np.array([worth.get(term, 0.0) for term in asked]) @ covered / (sum(worth.values()) or 1)
    return share
