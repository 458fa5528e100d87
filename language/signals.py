"""What kind of thing a message says, by a linear classifier over its words, their classes and runs of their letters.

The weights are in signals.npz. `python -m training.signals` makes them from the labelled lines in training/signals/.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise
from types import MappingProxyType
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from akira.language.caches import of_text
from akira.language.grammar import Tag, fittest, grammars
from akira.language.text import fold, lexicon
from akira.language.tokens import LONGEST_WORD, STOP, scan

LIKELY = 0.5
BUCKETS = 1 << 16
HEAD, TAIL = 400, 200
"""Of a longer text, only this many characters at its start and at its end are read."""

# How much each kind of feature counts.
LETTERS, PAIR, WORD, CLASS, FIELD = 0.5, 1.0, 1.5, 1.5, 3.0

# The lists of facts_words.toml by the field that they belong to. A rare illness then counts as a common one does.
_FIELDS = {
    "kin": "kin partners",
    "pet": "pets",
    "health": "conditions conditions_of medicines diets",
    "food": "foods",
    "job": "professions",
    "pastime": "pastimes",
    "language": "languages",
}
# Endings that show a verb's person or tense.
_VERB_ENDING = re.compile(r"(?:ei|ou|mos|o|i|ed|s)?$")
_DIGIT = re.compile(r"\d")
_STRETCHED = re.compile(r"(.)\1{2,}")


@dataclass(frozen=True, slots=True)
class Model:
    labels: list[str]
    rarity: NDArray[np.float32]
    """How much each bucket counts: the fewer training lines have it, the more."""
    weights: NDArray[np.float32]
    """One row for each bucket and one column for each label."""
    bias: NDArray[np.float32]

    def score(self, text: str) -> Mapping[str, float]:
        found = features(text)
        buckets = np.fromiter(found, np.intp, len(found))
        values = self.rarity[buckets] * np.fromiter(found.values(), np.float32, len(found))
        logits = values @ self.weights.take(buckets, axis=0) / np.sqrt(values @ values) + self.bias
        return MappingProxyType(dict(zip(self.labels, (0.5 + 0.5 * np.tanh(logits / 2)).tolist(), strict=True)))


@cache
def model() -> Model:
    """The classifier that ships with Akira. Its weights are stored as bytes, with one scale for each label."""
    with (files("akira.language") / "signals.npz").open("rb") as file, np.load(file, allow_pickle=False) as data:
        weights = data["weights"] * data["scale"]
        return Model(data["labels"].tolist(), data["rarity"].astype("f4"), weights, data["bias"])


def features(text: str) -> dict[int, float]:
    """The value of each hashed feature that a text has. There is always at least one."""
    text = (text if len(text) <= HEAD + TAIL else f"{text[:HEAD]} {text[-TAIL:]}").rstrip(".! \n")
    tokens = [token for token in scan(text) if token.kind not in ("link", "emoji")]
    code = fittest([token.key for token in tokens], "pt")[0].code
    found: dict[int, float] = {}
    said, classes = ["^"], ["^"]
    for token in tokens:
        written = text[token.start : token.end]
        # Without its accent, "é" (is) would be "e" (and).
        word, word_class, own = _word("eh" if written in ("é", "É") else token.key[:LONGEST_WORD], code)
        found.update(own)
        # Any name will do in "my sister Ana", so the pairs see only that it is one.
        is_name = written.istitle() and said[-1] not in ("^", STOP) and len(word) > 2
        said.append("Name" if is_name else word)
        classes.append("Name" if is_name else word_class)
    said.append("$")
    classes.append("$")
    pairs = [*map(" ".join, pairwise(said)), *map("_".join, zip(said, said[2:], strict=False)), " ".join(said[:3])]
    nouns = sum(each in ("Name", Tag.NOUN, Tag.KIND, *_FIELDS) for each in classes)
    size = (len(said) ** 2).bit_length()
    shape = [*map("+".join, pairwise(classes)), f"{min(nouns, 4)} nouns {'?' in said}", f"{size}!"]
    found.update(dict.fromkeys(map(_bucket, pairs), PAIR))
    found.update(dict.fromkeys(map(_bucket, shape), CLASS))
    return found


@of_text(10_000)
def _word(key: str, code: str) -> tuple[str, str, dict[int, float]]:
    """A word as the classifier spells it, its class, and the features that it has wherever it stands."""
    word = _STRETCHED.sub(r"\1\1", _DIGIT.sub("0", key.replace("'", "")))
    padded, field = f"<{word}>", _fields().get(word) or _fields().get(word.removesuffix("s"))
    runs = [padded[start : start + size] for size in (3, 4, 5) for start in range(len(padded) - size + 1)]
    word_class = field or (_class_of(key, code) if word[:1].isalpha() else word[:1])
    own = {_bucket(f"={word}"): WORD, _bucket(f"#{word_class}"): FIELD if field else CLASS}
    return word, word_class, dict.fromkeys(map(_bucket, runs), LETTERS) | own


def _class_of(key: str, code: str) -> str:
    grammar = grammars()[code]
    key = grammar.spelling.get(key, (key,))[0]
    tag = grammar.closed.get(key) or grammar.nouns.get(key) or grammar.verbs.get(key)
    tag = tag or (Tag.ADJECTIVE if key in grammar.adjectives else grammar.guess(key))
    ending = _VERB_ENDING.search(key) if tag is Tag.VERB else None
    return f"{tag}{ending[0] if ending else ''}"


@cache
def _fields() -> dict[str, str]:
    """The field of each single word in the lists. There "@" stands for the endings "o" and "a"."""
    return {
        word.strip("* \n").replace("@", ending): field
        for field, names in reversed(_FIELDS.items())
        for lists in lexicon("facts_words").values()
        for word in fold(",".join(lists[name] for name in names.split())).split(",")
        for ending in "oa"
    }


def _bucket(feature: str) -> int:
    return crc32(feature.encode(errors="replace")) % BUCKETS
