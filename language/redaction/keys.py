"""Credentials that show what they are by their form: API keys, tokens, private keys and passwords in addresses."""

import re
from collections.abc import Iterator
from itertools import pairwise

from akira.language.redaction.text import Span, Text

SHORTEST = 14
"""Every form below has an unbroken run of this many characters."""
RANDOM_CHANGES = 0.4
"""Random letters and digits change class at about 6 places in 10; words joined in CamelCase at about 3."""

_SPACE_OR_NOT = bytes(ord(" ") if code <= ord(" ") else ord("x") for code in range(256))
_ISSUED = re.compile(
    r"""(?<![\w-])(?:
        (?:sk|rk|pk)[-_](?=[\w-]{0,60}[0-9A-Z])[\w-]{14,}
      | (?:gh[pousr]|github_pat|hf|gsk|lsv2|npm|r8|whsec|shpat|dop_v1|sbp)_\w{16,}
      | (?:glpat|xox[a-z]|xapp|xai|pplx|tvly|pypi|GOCSPX|APP_USR)-(?=[\w-]{0,60}[0-9A-Z])[\w-]{14,}
      | (?:AKIA|ASIA)[0-9A-Z]{16}\b
      | AIza[\w-]{20,} | EAA[0-9A-Za-z]{40,} | ya29\.[\w-]{20,} | SG\.[\w-]{16,}\.[\w-]{16,}
      | eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*
      | (?:bot)?\d{8,10}:[\w-]{34,}
    )""",
    re.VERBOSE | re.ASCII,
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{0,50}-----|\Z)", re.DOTALL
)
_AUTHORIZATION = re.compile(r"(?i:authorization)\W{1,4}(?i:basic|bearer|token) +([\w.~+/=-]{8,})")
_IN_ADDRESS = re.compile(r"://[^\s:/@]{0,64}:([^\s/\x00]{1,128})@")
_BARE = re.compile(r"""(?<![^\s"'`(:])[0-9A-Za-z]{32,64}(?![^\s"'`),.;!?])""")


def may_hold_key(typed: str) -> bool:
    return b"x" * SHORTEST in typed.encode("ascii", "replace").translate(_SPACE_OR_NOT) or "-----" in typed


def find_keys(text: Text) -> Iterator[Span]:
    for pattern, group, kind in (
        (_ISSUED, 0, "api_key"),
        (_PRIVATE_KEY, 0, "api_key"),
        (_AUTHORIZATION, 1, "api_key"),
        (_IN_ADDRESS, 1, "password"),
    ):
        yield from (Span(*found.span(group), kind) for found in pattern.finditer(text.typed))
    yield from (Span(*found.span(), "api_key") for found in _BARE.finditer(text.typed) if looks_random(found[0]))


def looks_random(token: str) -> bool:
    """Both cases, changing often. A hash or an id in hexadecimal has one case."""
    classes = [(character.islower(), character.isupper()) for character in token]
    changes = sum(left != right for left, right in pairwise(classes))
    return token not in (token.lower(), token.upper()) and changes > RANDOM_CHANGES * len(token)
