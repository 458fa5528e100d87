"""Finds the signs that `summary.toml` lists: of feelings, of manner, and of what a user knows."""

import re
from collections.abc import Mapping
from functools import cache
from typing import TypeVar, get_args

from akira.language import fold, lexicon
from akira.memory.summary.reading import Parse
from akira.state.summary import Emotion, Formality, Length, MentalSummary, Pattern, SummaryState, Tone

NEGATION_REACH = 20
"""Characters before a feeling in which a "not" cancels it."""


class _Patterns:
    def __init__(self, code: str) -> None:
        data = lexicon("summary")[code]
        self.signs = {name: re.compile(rf"\b(?:{each})\b") for name, each in data["signs"].items()}
        self.emotions = {name: re.compile(rf"\b(?:{each})\b") for name, each in data["emotions"].items()}
        self.any = re.compile(rf"\b(?:{'|'.join([*data['signs'].values(), *data['emotions'].values()])})\b")
        self.negation = re.compile(rf"\b(?:{data['negation']})(?: \w+){{0,2}} $")
        self.emoji = {
            emoji: name
            for each in lexicon("summary").values()
            for name, row in each.get("emoji", {}).items()
            for emoji in row
        }


@cache
def _patterns(code: str) -> _Patterns:
    return _Patterns(code)


def _as_listed(text: str) -> str:
    return fold(text).replace("’", "'")


def evades(text: str, code: str) -> bool:
    """Whether a reply says that it has no answer."""
    return _patterns(code).signs["evades"].search(_as_listed(text)) is not None


def signs(text: str, code: str) -> set[str]:
    """The names of the signs and emotions in a text of bounded length."""
    patterns, folded = _patterns(code), _as_listed(text)
    found = set() if text.isascii() else {patterns.emoji[each] for each in patterns.emoji.keys() & set(text)}
    if not patterns.any.search(folded):
        return found
    found.update(name for name, pattern in patterns.signs.items() if pattern.search(folded))
    for name, pattern in patterns.emotions.items():
        match = pattern.search(folded)
        if match and not patterns.negation.search(folded, max(match.start() - NEGATION_REACH, 0), match.start()):
            found.add(name)
    return found


T = TypeVar("T", bound=str)

FADING = 0.7
"""What is left of a habit after each message."""
NOTICEABLE = 0.3
"""A habit below this is dropped: one sign lasts for four messages."""
PREVAILING = 1.2
"""More than one message has shown it."""
SETTLED = 2.4
"""About four in a row have."""
TERSE_WORDS, WORDY_WORDS = 4, 40

_EMOTIONS: tuple[Emotion, ...] = get_args(Emotion)
_TONES: tuple[Tone, ...] = get_args(Tone)[::-1]
_MANNERS: tuple[Formality, ...] = get_args(Formality)[::-1]
_PATTERNS: tuple[Pattern, ...] = get_args(Pattern)
_LENGTHS: tuple[Length, ...] = get_args(Length)
_TONE_OF = {"playful": "playful", "warm": "warm", "sad": "serious", "worried": "serious", "frustrated": "tense"}
_GUIDANCE = {
    "playful": "The mood is playful; light humour is welcome.",
    "warm": "The mood is warm; keep it so.",
    "serious": "The mood is serious; be gentle and make no jokes.",
    "tense": "The user is annoyed; be calm and to the point.",
    "casual": "The user writes casually; so may you.",
    "formal": "The user writes formally; do the same, with no slang.",
    "short": "Prefer short answers.",
    "long": "Prefer full, detailed answers.",
}


def observe(state: SummaryState, parsed: Parse, signs: set[str]) -> None:
    """Let one user message move the emotion, the pattern and the persona."""
    if "complains" in signs:
        signs = signs | {"frustrated"}
    habits = {name: round(count * FADING, 2) for name, count in state.habits.items() if count * FADING >= NOTICEABLE}
    if felt := signs.intersection(_EMOTIONS):
        habits = {name: count for name, count in habits.items() if name not in _EMOTIONS or name in felt}
    for name in _shown(parsed, signs):
        habits[name] = habits.get(name, 0) + 1
    state.habits, summary = habits, state.summary
    if wishes := signs & {"wants_short", "wants_long"}:
        state.asked_length = "short" if "wants_short" in wishes else "long"
    summary.emotion = _strongest(habits, _EMOTIONS) or "neutral"
    summary.pattern = _strongest(habits, _PATTERNS)
    summary.tone = _strongest(habits, _TONES) or "neutral"
    summary.formality = _strongest(habits, _MANNERS, PREVAILING if "formal" not in habits else 0) or "neutral"
    summary.preferred_length = state.asked_length or _strongest(habits, _LENGTHS, SETTLED) or "medium"
    summary.language = parsed.language or summary.language


def style(summary: MentalSummary) -> str:
    """Guidance for the prompt, beside the operator's persona. A mood is left out where the signs of it disagree."""
    is_mixed = summary.emotion in _TONE_OF and summary.tone != _TONE_OF[summary.emotion]
    traits = ("neutral" if is_mixed else summary.tone, summary.formality, summary.preferred_length)
    return " ".join(filter(None, map(_GUIDANCE.get, traits)))


def _shown(parsed: Parse, signs: set[str]) -> set[str]:
    shown = signs & {*_EMOTIONS, "casual", "formal"} | {_TONE_OF[sign] for sign in signs & _TONE_OF.keys()}
    shown.add(_pattern(parsed, signs))
    size = len(parsed.text.split())
    if size >= WORDY_WORDS or (size <= TERSE_WORDS and not parsed.is_chatter):
        shown.add("long" if size >= WORDY_WORDS else "short")
    return shown


def _pattern(parsed: Parse, signs: set[str]) -> Pattern:
    if "complains" in signs:
        return "complains"
    if parsed.is_chatter:
        return "chats"
    if parsed.asks:
        return "asks"
    return "requests" if parsed.requests else "narrates"


def _strongest(habits: Mapping[str, float], names: tuple[T, ...], least: float = 0) -> T | None:
    present = [name for name in names if name in habits and habits[name] > least]
    return max(present, key=habits.__getitem__) if present else None
