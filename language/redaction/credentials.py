"""Passwords, PINs and codes. They have no form of their own, so the sentence around their label is read."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile, zip_longest
from typing import NamedTuple

from akira.language.redaction.keys import looks_random
from akira.language.redaction.numbers import is_amount, is_plainly_stated
from akira.language.redaction.text import MASK, Span, Text
from akira.language.redaction.vocabulary import Label, vocabulary

TOKENS_READ = 14
"""How far past its label a value is sought."""
LONGEST_VALUE = 512
SHORTEST_PASSWORD = 4
SHORTEST_UNANNOUNCED = 6
"""For a value with no "is" or colon before it. Shorter ones are mostly names: PS5, 2FA, A023."""
SHORTEST_KEY = 12
PHRASE_WORDS = 24

_KINDS = {
    "pin": "pin",
    "security_code": "security_code",
    "password": "password",
    "maybe_password": "password",
    "passphrase": "password",
    "api_key": "api_key",
}
"""From the kind of a label to that of its placeholder."""
_CODE_LENGTHS = {"pin": range(4, 9), "security_code": range(3, 9)}
_TOKEN = re.compile(
    rf"""(?P<sign>[:=]+>?|-+>|-(?=\s)|\#(?=\d)|\n)
      | (?P<stop>[.!?]+(?=\s|$)) | [,;/()]+(?=\s|$) | ["'*`](?=[:=\s])
      | (?P<mark>["'`])(?P<quoted>[^\n]{{1,{LONGEST_VALUE}}}?)(?P=mark)(?![a-z0-9])
      | (?P<word>\d\d?(?:[ -]\d\d?){{1,7}}(?![^\s.,;!?])|\d{{3}}[ -]\d{{3}}(?![ -]?\d)
          | (?<![:=])(?<![:=]\ )[a-z]{{1,12}}(?=[:=]) | \S{{1,{LONGEST_VALUE}}})""",
    re.VERBOSE,
)
_EDGES = re.compile(r"[(*_]*+(.*?)[.,;:?)*_\"'}]*", re.DOTALL)
_NO_SECRET = re.compile(
    r"""[\w.+-]+@[\w-]+\.[\w.]+ | (?:https?://|www\.|[@/]).* | [\w-]+\.(?:com|net|org|ao|br|pt|io|gov)\b.*
      | \d{1,4}[/.-]\d\d?(?:[/.-]\d{1,4})? | \d\d?[:h]\d\d\w{0,3} | \d{1,3}(?:[.,]\d{3})+(?:[.,]\d\d)? | \d+[.,]\d\d?
      | \d{1,4}[a-z]{1,2} | \d+-?(?:digit|char|bit|min|dia|day)\w* | r?[$€£][\d.,]+ | <.*> | \$?\{.* | [*x.•_-]+
      | \w+[(\[].* | (?:sha|md|aes|wpa|utf|argon|base|pbkdf|win|windows|office|iphone|ios)-?\d{1,3}[a-z]{0,3}""",
    re.VERBOSE,
)
_SYMBOL = re.compile(r"[#$%&*@+=^~|\\]|[!?_]\w")
_CASE_CHANGE = re.compile(r"[a-z][A-Z]")
_PHRASE = re.compile(rf"[^\s.,;!?\x00]+(?: [^\s.,;!?\x00]+){{2,{PHRASE_WORDS}}}")
_BEFORE_LABEL = re.compile(r"(?<!\S)(\S{4,64}) (\S{1,4})((?: [a-z]{1,8}){0,3}) $")


class Token(NamedTuple):
    start: int
    end: int
    plain: str
    role: str
    """One of: word, quoted, sign (a colon or the like), stop (a sentence's end), pause."""


def find_credentials(text: Text, labels: Sequence[Label]) -> Iterator[Span]:
    for kind, name in _KINDS.items() if labels else ():
        alike = [label for label in labels if label.kind == kind]
        # The next label may be the value ("a senha é senha123"). The one after that reads on by itself.
        for label, later in zip_longest(alike, alike[2:]):
            tokens = _tokens(text.plain, label.end, later.start if later else len(text.plain))
            for start, end in (*_after(text, label, tokens), *_before(text, label)):
                yield Span(start, end, name)


def _tokens(plain: str, start: int, stop: int) -> list[Token]:
    tokens = []
    for found in islice(_TOKEN.finditer(plain, start, start + 2 * LONGEST_VALUE), TOKENS_READ):
        if found.start() > stop:
            break
        role = found.lastgroup or "pause"
        begin, end = found.span(found.lastgroup or 0)
        core = _EDGES.fullmatch(plain, begin, end) if role == "word" else None
        if core and core[1]:
            tokens.append(Token(*core.span(1), core[1], role))
            begin, role = core.end(1), _role_of_punctuation(plain[core.end(1) : end])
        if begin < end:
            tokens.append(Token(begin, end, plain[begin:end], role))
    return tokens


def _role_of_punctuation(marks: str) -> str:
    return "sign" if ":" in marks else "stop" if "." in marks or "?" in marks else "pause"


def _after(text: Text, label: Label, tokens: Sequence[Token]) -> Iterator[tuple[int, int]]:
    """Walk through the sentence, noting whether the words so far announce a value."""
    words = vocabulary()
    announced = stated = found = False
    subject = ""
    for at, token in enumerate(tokens):
        if token.role == "stop" and "?" not in token.plain:
            return
        if token.role == "sign" or text.typed[token.start : token.end].lower() in words.copulas:
            # In "senha: x1 user: y2" the second colon is the user name's.
            announced = subject not in words.harmless or is_plainly_stated(text.plain[label.end : token.start])
            announced &= not (found and token.plain == "\n")
            stated = announced and not found and token.plain != "\n" and _is_about(text, label, token)
        elif token.plain in words.leads:
            announced = subject not in words.harmless and (found or _is_about(text, label, token))
            stated = False
        elif token.plain in words.determiners:
            stated = False
        elif token.role in ("word", "quoted") and token.plain not in words.fillers:
            if MASK in token.plain:
                found = True
            elif end := _value_end(text, label, tokens, at, announced=announced, stated=stated, found=found):
                found = True
                yield token.start, end
            announced = stated = False
            subject = token.plain


def _is_about(text: Text, label: Label, copula: Token) -> bool:
    """Whether the label is that copula's subject, unlike in "esqueci a senha, o que é chato"."""
    between = text.plain[label.end : copula.start]
    return "," not in between and "?" not in between and is_plainly_stated(between)


def _value_end(
    text: Text, label: Label, tokens: Sequence[Token], at: int, *, announced: bool, stated: bool, found: bool
) -> int | None:
    """Where the value ends, if that token starts one."""
    words, token = vocabulary(), tokens[at]
    previous = tokens[at - 1].plain if at else ""
    following = tokens[at + 1] if at + 1 < len(tokens) else None
    replaced = following is not None and (previous, following.plain) in words.changes
    if not announced and not replaced:
        of_something_else = previous in words.harmless and (at < 2 or tokens[at - 2].plain not in words.attributes)
        if found or of_something_else or previous in words.attributes or previous in words.measures:
            return None
        if following and text.typed[following.start : following.end] in words.copulas and at:
            return None  # it says which one: "a senha da rede Casa2024 é ..."
    near = announced or replaced or is_plainly_stated(text.plain[label.end : token.start])
    if _looks_secret(text, label.kind, token, announced=announced, near=near):
        return token.end
    if label.kind in ("password", "passphrase") and (stated or (at == 0 and _stands_out(text, token))):
        return _plain_password_end(text, label, tokens[at:])
    return None


def _looks_secret(text: Text, kind: str, token: Token, *, announced: bool, near: bool) -> bool:
    typed, value = text.typed[token.start : token.end], token.plain.rstrip("!")
    digits = value.replace(" ", "").replace("-", "")
    if digits.isdecimal():
        lengths = _CODE_LENGTHS.get(kind, range(SHORTEST_PASSWORD, LONGEST_VALUE) if kind == "password" else ())
        if kind == "maybe_password" and announced:
            lengths = range(SHORTEST_UNANNOUNCED, LONGEST_VALUE)
        return near and len(digits) in lengths and not is_amount(text.plain, token.start, token.end)
    if kind in _CODE_LENGTHS or not any(map(str.isalnum, value)):
        return False
    mixed = any(map(str.isdigit, value)) or bool(_SYMBOL.search(value))
    if kind == "api_key":
        is_key = (mixed or looks_random(typed)) and " " not in value and not _NO_SECRET.fullmatch(value)
        return is_key and len(value) >= (SHORTEST_KEY if near else 2 * SHORTEST_KEY)
    if _NO_SECRET.fullmatch(value) or (" " in value and not announced):
        return False
    if announced:
        return len(value) >= SHORTEST_PASSWORD and mixed
    return mixed and len(value) >= SHORTEST_UNANNOUNCED and (near or kind == "password")


def _stands_out(text: Text, token: Token) -> bool:
    return token.role == "quoted" or bool(_CASE_CHANGE.search(text.typed, token.start, token.end))


def _plain_password_end(text: Text, label: Label, tokens: Sequence[Token]) -> int | None:
    """After "the password is", any word is the password unless it describes one."""
    token, *rest = tokens
    words, value = vocabulary(), token.plain.rstrip("!")
    if token.role == "quoted":
        return token.end
    phrase = _PHRASE.match(text.plain, token.start) if label.kind == "passphrase" else None
    if phrase and not words.predicates.issuperset(phrase[0].split()[:2]):
        return phrase.end()
    goes_on = bool(rest) and rest[0].role == "word"
    if len(value) < SHORTEST_PASSWORD - 1 or value in words.predicates or not any(map(str.isalpha, value)):
        return None
    if not value[0].isdigit() and _NO_SECRET.fullmatch(value):
        return None
    describes = value.endswith(words.predicate_endings) or (goes_on and value.endswith(words.verb_endings))
    if describes and text.typed[token.start : token.end].islower():
        return None
    return [token, *takewhile(lambda each: _continues(text, each), rest)][-1].end


def _continues(text: Text, token: Token) -> bool:
    """As in "Família Silva 2020"."""
    if token.plain.isdecimal():
        return not is_amount(text.plain, token.start, token.end)
    is_name = token.role == "word" and text.typed[token.start : token.end].istitle()
    return is_name and token.plain not in vocabulary().predicates and token.plain not in vocabulary().harmless


def _before(text: Text, label: Label) -> Iterator[tuple[int, int]]:
    """As in "Girassol#88 é a minha senha" and "use 4821 as the PIN"."""
    words = vocabulary()
    found = _BEFORE_LABEL.search(text.plain, max(0, label.start - 100), label.start)
    if not found or found[2] not in words.leads or not words.fillers.issuperset(found[3].split()):
        return
    token = Token(*found.span(1), found[1], "word")
    equated = text.typed[found.start(2) : found.end(2)].lower() in words.copulas or found[2] in words.roles
    if equated and MASK not in token.plain and _looks_secret(text, label.kind, token, announced=True, near=True):
        yield token.start, token.end
