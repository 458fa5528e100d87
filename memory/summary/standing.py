"""Whether a message stands alone, so that no earlier subject may be added to it.

Grammar shows what a message could be leaning on. The learned `follow_up` signal shows how likely it is to lean at all.
A wrong subject sends recall astray, so the less hold the topic has, the surer the signal must be.
"""

from datetime import UTC, datetime
from enum import Enum, auto
from itertools import pairwise

from akira.language.dates import periods
from akira.language.grammar import FINITE, NOUNS, Tag
from akira.language.reading import read
from akira.language.signals import LIKELY
from akira.memory.summary.reading import Parse
from akira.state.summary import Focus

# The least `follow_up` signal with which a message takes the topic.
AFTER_SILENCE = 0.5
LOOSE_TOPIC = 0.35
"""The topic was only named in one question, or there has been a pause since."""
OWN_AFFAIRS = 0.25
"""The message asks about the user's life or the group's, which memory answers and the topic does not."""
HELD_TOPIC = 0.02
"""The message is long, though the topic has lasted or was asked for by name."""
LONG, VERY_LONG = 4, 6
"""In content words."""

_ANY_DAY = datetime(2000, 7, 1, tzinfo=UTC)


class Gap(Enum):
    """What has passed since the topic was last spoken of."""

    NONE = auto()
    PAUSE = auto()
    SILENCE = auto()


def stands_alone(focus: Focus, parsed: Parse, gap: Gap) -> bool:
    if focus.topic is None or parsed.has(Tag.BACK):
        return False
    size, likelihood = len(read(parsed.text).terms), read(parsed.text).signals["follow_up"]
    asks_again = parsed.elliptical or parsed.varies
    if gap is Gap.SILENCE:
        return likelihood < AFTER_SILENCE or size >= LONG or (parsed.subject is not None and not asks_again)
    if asks_again or _points_outside(parsed, size) or not (parsed.asks or parsed.requests or size >= LONG):
        return False
    opens_with_a_verb = parsed.grammar.drops_subjects and any(word.tag in FINITE for word in parsed.words[:1])
    lacks_subject = opens_with_a_verb and size < LONG
    is_held = gap is Gap.NONE and (focus.established or focus.narrating or focus.topic.introduced or lacks_subject)
    if size > 1 and _is_about_own_affairs(parsed):
        return likelihood < (OWN_AFFAIRS if is_held else AFTER_SILENCE)
    if is_held:
        return size >= LONG and likelihood < HELD_TOPIC
    return parsed.has(*NOUNS - {Tag.ASPECT}) and likelihood < (LOOSE_TOPIC if size > 1 else OWN_AFFAIRS)


def _points_outside(parsed: Parse, size: int) -> bool:
    """It has a pronoun, and is too short to hold what the pronoun stands for or names nothing before it."""
    pronoun = parsed.pronoun
    if pronoun is None or not LONG <= size < VERY_LONG:
        return pronoun is not None and size < LONG
    return not any(each.is_specific and each.words[0].start < pronoun.start for each in parsed.phrases)


def _is_about_own_affairs(parsed: Parse) -> bool:
    """It says "my" or "we", has a verb in the first person of the past, names a date or asks what was decided."""
    grammar, shared = parsed.grammar, read(parsed.text)
    names_a_thing = any(each.is_specific or each.is_kind for each in parsed.phrases)
    return (
        not grammar.cues.own.isdisjoint([*shared.words, *map("_".join, pairwise(shared.words))])
        or any(word.tag is Tag.VERB and word.key.endswith(grammar.own_endings) for word in parsed.words)
        or (names_a_thing and max(shared.signals[label] for label in ("thread", "catch_up", "advice")) >= LIKELY)
        or bool(periods(parsed.text, _ANY_DAY, UTC))
    )
