"""Taking the bot's name out of a message, where it only says who is spoken to."""

import re
from collections.abc import Iterable
from functools import lru_cache

from akira.language import fold

_LEADING_MENTION = re.compile(r"\A\s*@\w[\w.+-]*[\s,:;!]*")


def without_bot(text: str, bot_names: Iterable[str] = ()) -> str:
    """`text` without a leading @mention, and without any of `bot_names`, in any case and with or without "@"."""
    if (names := _names(tuple(bot_names))) is not None:
        text, count = names.subn("", _LEADING_MENTION.sub("", text, 1))
        return text.strip().lstrip(",:;! ") if count else text
    return _LEADING_MENTION.sub("", text, 1)


@lru_cache(maxsize=256)
def _names(names: tuple[str, ...]) -> re.Pattern[str] | None:
    spellings = {spelt for name in names for spelt in (name.strip("@ "), fold(name.strip("@ "))) if spelt}
    either = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    return re.compile(rf"(?:,? |(?<![\w@]))@?(?:{either})(?![\w@])", re.IGNORECASE) if either else None
