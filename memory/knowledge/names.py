"""Names as they are matched: whatever their case, accents and punctuation."""

import re

from akira.language import fold, stopwords

MOST_WORDS = 12
LONGEST = 200
MOST_WORDS_UNDECLARED = 4

_WORD = re.compile(r"[^\W_]+[+#]{0,2}")  # C, C++ and C# are three things


def name_words(text: str) -> list[str]:
    return _WORD.findall(fold(text))


def key(name: str) -> str:
    return " ".join(name_words(name))


def could_be_name(text: str) -> bool:
    return len(text) <= LONGEST and 0 < len(name_words(text)) <= MOST_WORDS and len(key(text)) <= 2 * LONGEST


def looks_like_name(text: str) -> bool:
    """Whether a value is worth finding by itself: "TOTVS Protheus" is; "active" and "Yes" are not."""
    found = name_words(text)
    is_short = len(found) <= MOST_WORDS_UNDECLARED and len(text) > 1
    return is_short and text[0].isupper() and not stopwords().issuperset(found) and text not in ("True", "False")
