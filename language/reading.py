"""One reading of a text, which every part of a turn shares."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property

from akira.language import detect, lexicon, signals, words
from akira.language.caches import of_text
from akira.language.dates import RelativeDay, relative_days
from akira.language.terms import terms
from akira.language.tokens import has_question_mark, sentence_spans

LONGEST_KEPT = 8000
"""The reading of a longer text is not cached."""


@dataclass(frozen=True)
class Reading:
    """Each field is worked out when it is first asked for."""

    text: str

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The folded words."""
        return tuple(words(self.text))

    @cached_property
    def terms(self) -> tuple[str, ...]:
        """The terms, as Portuguese and English have them. For other languages, see `terms.analyser`."""
        return tuple(terms(self.text))

    @cached_property
    def language(self) -> str | None:
        """The language's code, or None where the text gives no clear sign."""
        return detect(self.text)

    @cached_property
    def is_question(self) -> bool:
        """It has a question mark outside any link, or opens as only a question does."""
        if has_question_mark(self.text):
            return True
        return not self.text.endswith("!") and f"{' '.join(self.words[:4])} ".startswith(_question_openings())

    @cached_property
    def sentences(self) -> tuple[tuple[int, int], ...]:
        """Where each sentence starts and ends in the text, with its closing marks and without spaces around it."""
        return tuple(sentence_spans(self.text))

    @cached_property
    def relative_days(self) -> tuple[RelativeDay, ...]:
        """Its words for days that depend on when it was said."""
        return relative_days(self.text)

    @cached_property
    def signals(self) -> Mapping[str, float]:
        """The probability of each label of training/signals/README.md, such as "instruction" or "follow_up"."""
        return signals.model().score(self.text)


_cached = of_text(2048)(Reading)


def read(text: str) -> Reading:
    """The reading of `text`. Recent ones are kept, so a message is read once however many parts ask."""
    return _cached(text) if len(text) <= LONGEST_KEPT else Reading(text)


@cache
def _question_openings() -> tuple[str, ...]:
    listed = (opening for data in lexicon("common").values() for opening in data["question_openings"].split())
    return tuple(f"{' '.join(words(opening))} " for opening in listed)
