"""How well each message answers a question: by its words, by the talk around it, and by who said it and when."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from akira.memory.recall.indexing import Trait
from akira.memory.recall.matching import Matches, rarity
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


class Ranking(NamedTuple):
    signals: dict[str, Floats | Flags]
    coverage: Floats
    """The share of the question's subject, weighted by rarity, that each message holds or replies to."""

    @property
    def odds(self) -> Floats:
        total: Floats = np.array([WEIGHTS[name] for name in self.signals]) @ np.array(list(self.signals.values()))
        return total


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

    def in_turn(self, values: Floats, back: int) -> Floats:
        """For each line, the highest of `values` in the turn so many before its own, within its episode."""
        highest = np.maximum.reduceat(values, self.turn_starts, axis=-1)
        earlier: Floats = highest.take(self.turn - back, axis=-1, mode="clip") * (self.turns_in >= back)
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


def rank(inquiry: Inquiry, lines: Lines, hidden: Flags) -> Ranking:
    """`hidden` lines match nothing, so that the question lends no weight to the messages around it."""
    talk, question = _Talk(lines), inquiry.question
    asked = list(dict.fromkeys(each.asked for each in inquiry.matches.found))
    held = _held(inquiry, asked, lines) * ~hidden
    rarities = np.array([rarity(inquiry.matches.uses[term], inquiry.messages) for term in asked])
    weights = rarities * [_part_in_question(term, inquiry) for term in asked]
    # By the root of their sum: a long question gains on a short one, but does not drown the other signals.
    weights /= np.sqrt(max(weights.sum(), 1.0))

    is_question = talk.traits[Trait.QUESTION]
    replied_to = talk.in_turn(held, 1) * talk.in_turn(is_question.astype(np.float32), 1)
    near = talk.spread(held, NEAR_FADE, FAR_REACH // 2)
    words_held = np.count_nonzero(held, axis=0)
    in_period, near_period = _timing(lines["sent_at"], inquiry.spans)
    signals: dict[str, Floats | Flags] = {
        "words": weights @ held,
        "any_word": words_held > 0,
        "echo": is_question & (words_held > 0) & (words_held >= lines["length"]),
        "similarity": _by_key(inquiry.similarity, lines),
        "question_before": weights @ np.maximum(replied_to - held, 0),
        "own_turn_before": weights @ np.maximum(talk.in_turn(held, 2) - held, 0),
        "near": weights @ (near - held),
        "far": weights @ (talk.spread(held, FAR_FADE, FAR_REACH) - held),
        "episode": _episode_match(held, talk, np.array([_part_in_question(term, inquiry) for term in asked])),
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
    # A message that holds some of the subject may leave the rest to its neighbours.
    context = np.maximum(replied_to, near * (words_held > 0))
    return Ranking(signals, _coverage(inquiry, asked, np.minimum(np.maximum(held, CONTEXT_COVERS * context), 1)))


def _held(inquiry: Inquiry, asked: list[str], lines: Lines) -> Floats:
    """How strongly each line holds each asked term: about 1 for the word itself, once."""
    positions, lengths = np.ascontiguousarray(lines["position"]), lines["length"]
    damping = SATURATION * (1 - LENGTH_DISCOUNT + LENGTH_DISCOUNT * lengths / max(lengths.mean(), 1))
    held = np.zeros((len(asked), len(lines)), np.float32)
    for term, weight, postings in inquiry.matches.found:
        places = positions.searchsorted(postings.positions)
        here = positions.take(places, mode="clip") == postings.positions
        places, repeats = places[here], postings.repeats[here]
        if weight < 1:  # a stand-in is worth no more than its own rarity
            uses = inquiry.matches.uses[term]
            weight *= rarity(uses + len(postings.positions), inquiry.messages) / rarity(uses, inquiry.messages)
        row = held[asked.index(term)]
        row[places] = np.maximum(row[places], weight * (1 + SATURATION) * repeats / (repeats + damping[places]))
    return held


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
