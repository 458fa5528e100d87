"""What ties a recalled item to the message that called it to mind, worked out from the present texts."""

import re
from dataclasses import dataclass
from typing import Literal

from akira.language import fold
from akira.language.terms import terms
from akira.memory.facts import tags
from akira.memory.inspection.present import Present
from akira.memory.recall.question import Question, read, speakers
from akira.state.journal import Entry, Scope
from akira.storage import directory
from akira.storage.sql import Tx

Ground = Literal["words", "topic", "quote", "tag", "speaker", "date", "indirect"]


@dataclass(frozen=True, slots=True)
class Reason:
    ground: Ground
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Cues:
    """What in the answered message can call something to mind."""

    question: Question
    words: dict[Ground, dict[str, str]]
    """Of the message, its topic and its quote: each word as it was written, by its term."""
    tags: set[str]
    people: list[int]

    @classmethod
    def of(cls, tx: Tx, scope: Scope, asked: Entry, quoted: str) -> "Cues":
        texts: dict[Ground, str] = {"words": asked.text, "topic": asked.topic or "", "quote": quoted}
        questions = {ground: read(text, asked.sent_at, scope.profile.zone) for ground, text in texts.items()}
        written = {fold(word): word for text in reversed(texts.values()) for word in re.findall(r"\w+", text)}
        return cls(
            question=questions["words"],
            words={
                ground: {term: written.get(word, word) for term, word in question.words.items()}
                for ground, question in questions.items()
            },
            tags=tags.called_for(tags.phrases(asked.text), personal=True),
            people=speakers(questions["words"], directory.members(tx, scope.room), in_use=()).people,
        )

    def reasons(self, item: Present) -> tuple[Reason, ...]:
        unexplained, found = set(terms(item.text)), dict[Ground, list[str]]()
        for ground, words in self.words.items():
            found[ground] = [word for term, word in words.items() if term in unexplained]
            unexplained -= words.keys()
        found["tag"] = [tag for tag in item.tags if tag in self.tags]
        found["speaker"] = [item.author] if item.author and item.person in self.people else []
        found["date"] = [period.said for period in self.question.periods if item.at and period.contains(item.at)]
        reasons = tuple(Reason(ground, ", ".join(details)) for ground, details in found.items() if details)
        return reasons or (Reason("indirect"),)
