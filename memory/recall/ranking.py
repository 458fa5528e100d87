"""How likely each message is to be what a question needs: a weighted sum of signals, on the scale of log odds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from akira.memory.recall.indexing import Trait
from akira.memory.recall.matching import Match, Matches, rarity
from akira.memory.recall.question import Question, Speakers
from akira.memory.recall.talk import GAP, Flags, Floats, Talk
from akira.memory.recall.weights import BY_WORDS, WITH_MEANING
from akira.storage.index import Lines

Signals = dict[str, Floats | Flags]

SATURATION = 0.8  # BM25's k1
LENGTH_DISCOUNT = 0.3  # BM25's b
LONGEST_DISCOUNTED = 40  # terms: a longer message is read by passage, so its length says no more against it
SITTING_SATURATION = 1.5
NEAR_FADE = 0.7
FAR_FADE = 0.93
# People tell of a thing for days after it, and announce it a little before.
FADE_AFTER_PERIOD = 7 * 86_400
FADE_BEFORE_PERIOD = 2 * 86_400
WORDY = 200  # bytes

NAME_AS_WORD = 0.25
SPOKEN_TO = 0.3  # "you" is mostly a way of asking: "do you know ...?"
FIRST_NAMED = 0.3
SELF = 0.6
NEAR_IN_MEANING = 1.5  # standard deviations above the room's usual message


@dataclass(frozen=True, slots=True)
class Inquiry:
    """Everything that ranking knows of a query."""

    question: Question
    asker: int
    speakers: Speakers
    matches: Matches
    second: Matches
    """The rare words of the first hits: their later uses hold the correction, the rest of a count, the decision."""
    spans: Sequence[tuple[float, float]]
    """The question's periods, in seconds since 1970."""
    meaning: Floats | None
    """For each line, its nearness to the question and to the first hits, in standard deviations."""
    messages: int


class Ranking:
    def __init__(self, inquiry: Inquiry, lines: Lines, hidden: Flags) -> None:
        """`hidden` lines match nothing, so that the question lends no weight to the messages around it."""
        self.talk = talk = Talk(lines)
        self.signals = signals = _by_words(inquiry, talk, hidden) | _by_sender_and_time(inquiry, talk)
        signals |= _by_sort(inquiry, talk)
        if inquiry.meaning is not None:
            signals |= _by_meaning(inquiry.meaning * ~hidden, talk)
        weights = BY_WORDS if inquiry.meaning is None else WITH_MEANING
        stacked = np.array(list(signals.values()), np.float32)
        self.odds: Floats = np.array([weights[name] for name in signals], np.float32) @ stacked
        self.related: Flags = (signals["sitting"] > 0) | (signals["in_period"] > 0)
        """Whether anything at all ties a message to the question."""
        if inquiry.speakers.people or not inquiry.question.subject:
            self.related |= signals["speaker"] > 0
        if inquiry.meaning is not None:
            self.related |= signals["meaning_near"] + signals["meaning_strong"] > 0


def _by_words(inquiry: Inquiry, talk: Talk, hidden: Flags) -> Signals:
    question, lines = inquiry.question, talk.lines
    asked, held = _held(inquiry.matches, inquiry.messages, lines, hidden)
    parts = np.array([_part_in_question(term, inquiry) for term in asked], np.float32)
    weights = _weights(asked, inquiry.matches, inquiry.messages, parts)
    words, words_held = weights @ held, np.count_nonzero(held, axis=0)
    best_words, share_asked = words / max(words.max(), 1), words_held / np.maximum(lines["length"], words_held + 1e-3)
    by_turn = talk.by_turn(held)
    replied_to = talk.turns_back(by_turn * talk.by_turn(talk.traits[[Trait.QUESTION]]), 1)
    named, held_second = _held(inquiry.second, inquiry.messages, lines, hidden)
    second = _weights(named, inquiry.second, inquiry.messages, np.ones(len(named), np.float32)) @ held_second
    second_near = talk.spread(second, NEAR_FADE, GAP // 4)
    return {
        "words": words,
        "any_word": words_held > 0,
        "best_words": best_words,
        "all_words": np.minimum(words / max(weights.sum(), 1e-3), 1) ** 2,
        "echo": talk.traits[Trait.QUESTION] & (words_held >= np.maximum(lines["length"], len(question.subject) or 1)),
        "same_question": talk.traits[Trait.QUESTION] * best_words * share_asked,
        "question_before": weights @ np.maximum(replied_to - held, 0),
        "own_turn_before": weights @ np.maximum(talk.turns_back(by_turn, 2) - held, 0),
        "words_before": talk.before(words),
        "words_after": talk.after(words),
        "far": weights @ talk.spread(held, FAR_FADE, GAP) - words,
        "sitting": _sitting_match(held, talk, parts),
        "second": np.log1p(second_near),
        "thread": np.log1p(np.maximum(words, second)) * question.signals["thread"],
    }


def _by_meaning(meaning: Floats, talk: Talk) -> Signals:
    own, second = meaning
    positive, strong = np.maximum(own, 0), np.maximum(own - NEAR_IN_MEANING, 0)
    sizes = np.diff(talk.sitting_starts, append=len(own))
    return {
        "meaning": own,
        "meaning_strong": strong,
        "meaning_before": talk.before(positive),
        "meaning_after": talk.after(positive),
        "meaning_near": talk.spread(strong, FAR_FADE, GAP // 2),
        "meaning_sitting": (np.add.reduceat(own, talk.sitting_starts) / (sizes + 1))[talk.sitting],
        "meaning_second": second,
    }


def _by_sender_and_time(inquiry: Inquiry, talk: Talk) -> Signals:
    question, lines = inquiry.question, talk.lines
    in_period, near_period = _timing(lines["sent_at"], inquiry.spans)
    return {
        "speaker": _speaker(inquiry, lines, talk.traits[Trait.BOT]),
        "in_period": in_period,
        "near_period": near_period,
        "catch_up": in_period * (question.signals["catch_up"] if question.subject else 1.0),
        "tells_when": talk.traits[Trait.TIME] & question.asks_when,
        "dates_itself": talk.traits[Trait.TIME] & bool(question.periods),
    }


def _by_sort(inquiry: Inquiry, talk: Talk) -> Signals:
    """Whether it is the sort of message that tells something, and the sort that this question calls for."""
    question, lines, traits, said = inquiry.question, talk.lines, talk.traits, talk.signals
    own = (lines["person"] == inquiry.asker) & ~traits[Trait.BOT]
    return {
        "length": np.log1p(np.minimum(lines["length"], LONGEST_DISCOUNTED)),
        "novelty": np.log1p(np.minimum(lines["novelty"], LONGEST_DISCOUNTED)),
        "opens_sitting": 1 / (1 + talk.turns_in),
        "first_person": traits[Trait.FIRST_PERSON],
        "second_person": traits[Trait.SECOND_PERSON],
        "question": traits[Trait.QUESTION],
        "name": traits[Trait.NAME] & (not question.asks_when),
        "number": traits[Trait.NUMBER],
        "tells_amount": traits[Trait.NUMBER] & question.asks_amount,
        "bot": traits[Trait.BOT],
        "wordy_bot": traits[Trait.BOT] * np.log1p(lines["size"] / WORDY),
        "lasting": said["lasting"],
        "limit": said["limit"],
        "promise": said["promise"],
        "correction": said["correction"],
        "small_talk": said["small_talk"],
        "own_instruction": own * np.sqrt(said["instruction"]),
        "for_advice": own * np.sqrt(np.maximum(said["limit"], said["lasting"] / 2)) * question.signals["advice"],
        "constant": np.ones(len(lines), bool),
    }


def _held(matches: Matches, messages: int, lines: Lines, hidden: Flags) -> tuple[list[str], Floats]:
    """The asked terms that the room has, and how strongly each line holds each: about 1 for the word itself, once."""
    found = matches.found
    asked = list(dict.fromkeys(each.asked for each in found))
    held = np.zeros((len(asked), len(lines)), np.float32)
    if not found:
        return asked, held
    positions, lengths = np.ascontiguousarray(lines["position"]), np.minimum(lines["length"], LONGEST_DISCOUNTED)
    posted = np.concatenate([each.postings.positions for each in found])
    places = positions.searchsorted(posted)
    here = positions.take(places, mode="clip") == posted
    places, repeats = places[here], np.concatenate([each.postings.repeats for each in found])[here]
    of_match = np.repeat(np.arange(len(found)), [len(each.postings.positions) for each in found])[here]
    rows = np.array([asked.index(each.asked) for each in found])[of_match]
    worth = np.array([_worth(each, matches, messages) for each in found])[of_match]
    damping = SATURATION * (1 - LENGTH_DISCOUNT + LENGTH_DISCOUNT * lengths[places] / max(lengths.mean(), 1))
    strength = worth * (1 + SATURATION) * repeats / (repeats + damping) * ~hidden[places]
    np.maximum.at(held.ravel(), rows * len(lines) + places, strength.astype(np.float32))
    return asked, held


def _weights(asked: Sequence[str], matches: Matches, messages: int, parts: Floats) -> Floats:
    weights = parts * np.array([rarity(matches.uses[term], messages) for term in asked], np.float32)
    # By the root of their sum: a long question gains on a short one, but does not drown the other signals.
    scaled: Floats = weights / np.sqrt(max(weights.sum(), 1.0))
    return scaled


def _worth(match: Match, matches: Matches, messages: int) -> float:
    """A stand-in is worth no more than its own rarity."""
    if match.weight == 1:
        return 1
    uses = matches.uses[match.asked]
    return match.weight * rarity(uses + len(match.postings.positions), messages) / rarity(uses, messages)


def _part_in_question(term: str, inquiry: Inquiry) -> float:
    return NAME_AS_WORD if term in inquiry.speakers.terms else inquiry.question.weights.get(term, 1.0)


def _sitting_match(held: Floats, talk: Talk, parts: Floats) -> Floats:
    """BM25 with each sitting as one document."""
    counts = np.add.reduceat(held, talk.sitting_starts, axis=1)
    having = np.count_nonzero(counts, axis=1)
    rarities = parts * np.log(1 + (len(talk.sitting_starts) - having + 0.5) / (having + 0.5))
    scores = rarities / np.sqrt(rarities.sum() + 1) @ (counts / (counts + SITTING_SATURATION))
    by_line: Floats = scores[talk.sitting]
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
