"""What kind of thing a message says, by a linear classifier over its words and runs of characters.

The weights are in signals.npz. `python -m training.signals` makes them from the labelled lines in training/signals/.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from types import MappingProxyType
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from akira.language import fold

BUCKETS = 1 << 16
HEAD, TAIL = 400, 200
"""Of a longer text, only this many characters at its start and at its end are read."""

_TOKEN = re.compile(r"[^\W_]{1,24}(?:['’][^\W_]{1,3})?|[?:,\"“«]|[.!\n]+")
_DIGIT = re.compile(r"\d")
_STRETCHED = re.compile(r"(.)\1{2,}")
_SAME_AS = {"é": "eh", "“": '"', "«": '"'}


@dataclass(frozen=True, slots=True)
class Model:
    labels: list[str]
    rarity: NDArray[np.float32]
    """How much each bucket counts: the fewer training lines have it, the more."""
    weights: NDArray[np.float32]
    """One row for each bucket and one column for each label."""
    bias: NDArray[np.float32]

    def score(self, text: str) -> Mapping[str, float]:
        found = buckets(text)
        values = self.rarity[found]
        logits = values @ self.weights.take(found, axis=0) / np.sqrt(values @ values) + self.bias
        return MappingProxyType(dict(zip(self.labels, (0.5 + 0.5 * np.tanh(logits / 2)).tolist(), strict=True)))


@cache
def model() -> Model:
    """The classifier that ships with Akira. Its weights are stored as bytes, with one scale for each label."""
    with (files("akira.language") / "signals.npz").open("rb") as file, np.load(file, allow_pickle=False) as data:
        return Model(
            data["labels"].tolist(), data["rarity"].astype("f4"), data["weights"] * data["scale"], data["bias"]
        )


def buckets(text: str) -> NDArray[np.intp]:
    """The hashed features of a text, each once. There is always at least one."""
    if len(text) > HEAD + TAIL:
        text = f"{text[:HEAD]} {text[-TAIL:]}"
    said = ["^"]
    found: set[int] = set()
    for token in _TOKEN.findall(text.rstrip(".! \n")):
        word, own = _word(token)
        found.update(own)
        if token.istitle() and said[-1] not in "^." and len(token) > 1:
            # Any name will do in "my sister Ana", so the pairs see only that it is one.
            word = "Name"
        said.append(word)
    said.append("$")
    features = [f"{first} {second}" for first, second in pairwise(said)]
    features += [f"{first} _ {third}" for first, third in zip(said, said[2:], strict=False)]
    features += [" ".join(said[:3]), f"length {(len(said) ** 2).bit_length()}"]
    found.update(map(_bucket, features))
    return np.fromiter(found, np.intp, len(found))


@lru_cache(maxsize=20_000)
def _word(token: str) -> tuple[str, tuple[int, ...]]:
    """A token as the classifier spells it, and the buckets of that word and of its runs of characters."""
    if token[0] in ".!\n":
        return ".", ()
    word = _SAME_AS.get(token.lower()) or fold(token).replace("’", "").replace("'", "")
    word = _STRETCHED.sub(r"\1\1", _DIGIT.sub("0", word))
    padded = f"<{word}>"
    runs = [padded[start : start + size] for size in (3, 4, 5) for start in range(len(padded) - size + 1)]
    return word, tuple(map(_bucket, [f"={word}", f"=={word}", *runs]))


def _bucket(feature: str) -> int:
    return crc32(feature.encode()) % BUCKETS
