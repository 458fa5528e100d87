"""Passwords, PINs and codes. They have no form of their own, so the sentence around their label is read."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile, zip_longest
from typing import NamedTuple

from akira.language.redaction.keys import looks_random
from akira.language.redaction.numbers import is_amount, is_plainly_stated
from akira.language.redaction.phrases import phrase_end, widened
from akira.language.redaction.text import MASK, Label, Span, Text, vocabulary, words_of

TOKENS_READ = 14
"""How far past its label a value is sought."""
LONGEST_VALUE = 512
SHORTEST_PASSWORD = 4
SHORTEST_UNANNOUNCED = 6
"""For a value with no "is" or colon before it. Shorter ones are mostly names: PS5, 2FA, A023."""
SHORTEST_KEY = 12
LONGEST_PLAIN_CODE = 8
"""Longer codes come in groups. A longer run of digits is a phone number or a reference."""
FEWEST_SPELT_DIGITS = 3

_KINDS = {
    "pin": "pin",
    "security_code": "security_code",
    "password": "password",
    "maybe_password": "password",
    "passphrase": "password",
    "account": "password",
    "api_key": "api_key",
}
"""From the kind of a label to that of its placeholder."""
_CODE_LENGTHS = {"pin": range(4, 9), "security_code": range(3, 17)}
_TOKEN = re.compile(
    rf"""(?P<sign>[:=]+>?|-+>|-(?=\s)|\#(?=\d)|\n)
      | (?P<stop>[.!?]+(?=\s|$)) | [,;/()]+(?=\s|$) | ["'*`](?=[:=\s])
      | (?P<mark>["'`])(?P<quoted>[^\n]{{1,{LONGEST_VALUE}}}?)(?P=mark)(?![a-z0-9])
      | (?P<word>(?:\d\d?(?:[ -]\d\d?){{1,7}}|\d(?:(?:\.|,\ ?|\ -\ )\d){{2,7}})(?![^\s.,;!?])
          | \d{{3}}[ -]\d{{3}}(?![ -]?\d)
          | (?<![:=])(?<![:=]\ )[a-z]{{1,12}}(?=[:=]) | \S{{1,{LONGEST_VALUE}}})""",
    re.VERBOSE,
)
_EDGES = re.compile(r"[(*_]*+(.*?)[.,;:?)*_\"'}]*", re.DOTALL)
# A link, a template's blank, a line of code or a length: never the password, even where the sentence seems to say so.
_NEVER = re.compile(
    r"""(?:https?://|www\.).* | <.*> | (?:\$\{|\{\{).* | \{[a-z_]+\} | [*x.•_-]+ | [a-z_.]+[(\[](?:["')].*|\w*[)\]]?)
      | \d{1,4}[a-z]{1,2} | \d+-?(?:digit|char|bit|min|dia|day)\w* | \d\d?[:h]\d\d\w{0,3}""",
    re.VERBOSE,
)
# An address, a date, a price or a product: not the password, unless the sentence says that it is.
_UNLIKELY = re.compile(
    r"""[\w.+-]+@[\w-]+\.[\w.]+ | [@/{].* | [\w-]+\.(?:com|net|org|ao|br|pt|io|gov)\b.* | \w+[(\[].*
      | \d{1,4}[/.-]\d\d?(?:[/.-]\d{1,4})? | \d{1,3}(?:[.,]\d{3})+(?:[.,]\d\d)? | \d+[.,]\d\d? | r?[$€£][\d.,]+
      | (?:sha|md|aes|wpa|utf|argon|base|pbkdf|win|windows|office|iphone|ios)-?\d{1,3}[a-z]{0,3}""",
    re.VERBOSE,
)
_TICKET = re.compile(r"[a-z]{0,2}-?(\d{1,4})")
_SEPARATORS = re.compile(r"[ ,-]|(?<=\b\d)\.(?=\d\b)|(?<=\d)[#*]")
"""Between the digits of a code, a keypad's own keys included."""
_ONE_TIME_CODE = re.compile(r"[a-z0-9]{3,10}(?:-[a-z0-9]{3,10}){0,3}")
_ACCOUNT_BEFORE = re.compile(r"([a-z]+) ?(?:[/&+]|\be\b|\band\b) ?(?:[ao] )?$")
# Without a colon or a verb, only a slash or a bar shows that a user name and a password follow.
_ACCOUNT = re.compile(
    r"(?:[^:=\n]{0,30}?(?:[:=]| is| are| sao) ?[^\s/|,]{1,64}(?: ?[/|] ?|, | - | e | and )| [^\s/|,]{1,64} [/|] )(?=\S)"
)
_SYMBOL = re.compile(r"[#$%&*@+=^~|\\]|[!?_]\w")
_CASE_CHANGE = re.compile(r"[a-z][A-Z]")
_BEFORE_LABEL = re.compile(r"(?<!\S)(\S{4,64}) (\S{1,4})((?: [a-z]{1,8}){0,3}) $")


class Token(NamedTuple):
    start: int
    end: int
    plain: str
    role: str
    """One of: word, quoted, sign (a colon or the like), stop (a sentence's end), pause."""


def find_credentials(text: Text, labels: Sequence[Label]) -> Iterator[Span]:
    for kind, name in _KINDS.items():
        alike = [label for label in labels if label.kind == kind]
        # The next label may be the value ("a senha é senha123"). The one after that reads on by itself.
        for label, later in zip_longest(alike, alike[2:]):
            stop = later.start if later else len(text.plain)
            values = [*_second_of_pair(text, label, stop), *_old_and_new(text, label)]
            if kind != "account" and not values:
                values = [*_after(text, label, _tokens(text.plain, label.end, stop)), *_before(text, label)]
            # A value that is a placeholder already only shows that there is nothing more to find.
            yield from (Span(start, end, name) for start, end in values if MASK not in text.plain[start:end])


def is_ticket(context: str, value: str) -> bool:
    """In Portuguese a "senha" is also a number in a queue. One of four digits needs a word about queues."""
    found, said = _TICKET.fullmatch(value), words_of(context)
    if not found or vocabulary().tickets.isdisjoint(said):
        return False
    return (len(found[1]) < 4 and len(value) <= 4) or not vocabulary().queues.isdisjoint(said)


def _second_of_pair(text: Text, label: Label, stop: int) -> Iterator[tuple[int, int]]:
    """The password in "login e senha: ana / tigre" and, if it looks like one, in "login: ana / Tigre2020"."""
    before = _ACCOUNT_BEFORE.search(text.plain, max(0, label.start - 24), label.start)
    is_named = before is not None and before[1] in vocabulary().accounts and _KINDS[label.kind] == "password"
    account = _ACCOUNT.match(text.plain, label.end) if is_named or label.kind == "account" else None
    for token in _tokens(text.plain, account.end(), stop)[:1] if account else ():
        is_word = is_named and token.plain not in vocabulary().function_words
        if is_word or _looks_secret(text, "maybe_password", token, announced=True, near=True):
            yield _span(text, label, token, token.end)


def _old_and_new(text: Text, label: Label) -> Iterator[tuple[int, int]]:
    """In "senha antiga girassol, nova acácia" even plain words are passwords, unless they describe one."""
    words = vocabulary()
    said = [each for each in _tokens(text.plain, label.end, len(text.plain)) if each.role == "word"]
    said = [each for each in said if each.plain not in words.determiners | words.joiners]
    if label.kind == "password" and len(said) == 4 and {said[0].plain, said[2].plain} <= words.versions:
        values = said[1::2]
        if all(each.plain.isalpha() and phrase_end(text, label, each.start, after_colon=False) for each in values):
            yield from ((each.start, each.end) for each in values)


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
    """Walk through the sentence, noting whether the words so far announce a value or state it outright."""
    words = vocabulary()
    announced = stated = found = False
    subject, done = "", 0
    for at, token in enumerate(tokens):
        if token.start < done:
            continue
        if (token.role == "stop" and "?" not in token.plain) or _is_queue_number(text, label, tokens, at):
            return
        if token.role == "sign" or text.typed[token.start : token.end].lower() in words.copulas:
            # In "senha: x1 user: y2" the second colon is the user name's.
            announced = subject not in words.harmless or is_plainly_stated(text.plain[label.end : token.start])
            announced &= not (found and token.plain == "\n")
            stated = announced and not found and (stated or token.plain != "\n") and _is_about(text, label, token)
        elif token.role in ("word", "quoted") and (stated or not at) and (end := _stated_end(text, label, tokens, at)):
            yield _span(text, label, token, end)
            announced, stated, found, done = False, False, True, end
        elif token.plain in words.leads:
            announced = subject not in words.harmless and (found or _is_about(text, label, token))
            stated = announced and _is_changed_to(text, label, tokens, at)
        elif token.plain in words.determiners | words.versions:
            stated = stated and token.plain in words.versions
            announced = announced or (found and token.plain in words.versions)
        elif token.role in ("word", "quoted") and token.plain not in words.fillers:
            end = _value_end(text, label, tokens, at, announced=announced, found=found)
            if end:
                yield _span(text, label, token, end)
            found = found or bool(end) or MASK in token.plain
            announced, stated, subject = False, False, token.plain


def _span(text: Text, label: Label, token: Token, end: int) -> tuple[int, int]:
    is_exact = token.role == "quoted" or _KINDS[label.kind] != "password"
    return (token.start, end) if is_exact else widened(text, label, token.start, end)


def _is_queue_number(text: Text, label: Label, tokens: Sequence[Token], at: int) -> bool:
    token, words = tokens[at], vocabulary()
    if label.kind != "password" or not _TICKET.fullmatch(token.plain):
        return False
    between = words_of(text.plain[label.end : token.start])
    if not is_plainly_stated(" ".join(word for word in between if word not in words.queues)):
        return False
    # In "senha de 4 dígitos: 8812" and "senha 2: abc123" the password is still to come.
    if any(each.role == "sign" or each.plain in words.units | words.copulas for each in tokens[at + 1 : at + 2]):
        return False
    # "Na fila, digitei a senha do cartão: 4455" is about a queue, and still gives a password.
    is_for_a_thing = not (words.accounts | words.locked).isdisjoint(between)
    return not is_for_a_thing and is_ticket(text.plain[max(0, label.start - 80) : token.end + 80], token.plain)


def _is_changed_to(text: Text, label: Label, tokens: Sequence[Token], at: int) -> bool:
    """Whether that token is the "to" of "I changed the password to ...", and not of "the password to my account"."""
    words, before = vocabulary(), words_of(text.plain[max(0, label.start - 30) : label.start])
    is_to = any(tokens[at].plain == to for _, to in words.changes) and not any(t.plain.isdecimal() for t in tokens[:at])
    return is_to and not words.changing.isdisjoint(before[-3:]) and not any(t.plain in words.leads for t in tokens[:at])


def _is_about(text: Text, label: Label, copula: Token) -> bool:
    """Whether the label is that copula's subject, unlike in "esqueci a senha, o que é chato"."""
    between = text.plain[label.end : copula.start]
    return "," not in between and "?" not in between and is_plainly_stated(between)


def _stated_end(text: Text, label: Label, tokens: Sequence[Token], at: int) -> int | None:
    """Where the value ends, if one starts right after "the password is". There it may look like anything."""
    token, words = tokens[at], vocabulary()
    if label.kind not in ("password", "passphrase") or MASK in token.plain:
        return None
    typed = text.typed[token.start : token.end]
    if token.role == "quoted":
        return token.end if at or len(typed) >= SHORTEST_PASSWORD else None
    if _NEVER.fullmatch(token.plain) or (not at and not (_CASE_CHANGE.search(typed) and typed.isalpha())):
        return None
    if token.plain.isdecimal() and is_amount(text.plain, token.start, token.end):
        return None
    if len(typed) >= SHORTEST_PASSWORD and (_is_mixed(token.plain) or not at):
        end = token.end
        for each in tokens[at + 1 :]:  # as in "p@ss w0rd"
            is_next = text.plain[end : each.start] == " " and each.role == "word" and each.plain not in words.harmless
            if not is_next or not _looks_secret(text, label.kind, each, announced=True, near=True):
                break
            end = each.end
        return end
    following = tokens[at + 1].plain if at + 1 < len(tokens) else ""
    if token.plain in words.fillers - words.determiners or following == ":":
        return None
    after_colon = ":" in text.plain[label.end : token.start]
    return phrase_end(text, label, token.start, after_colon=after_colon)


def _value_end(
    text: Text, label: Label, tokens: Sequence[Token], at: int, *, announced: bool, found: bool
) -> int | None:
    """Where the value ends, if that token starts something that looks like one."""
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
    if MASK not in token.plain and _looks_secret(text, label.kind, token, announced=announced, near=near):
        return token.end
    spelt = list(takewhile(lambda each: each.plain in words.digits, (t for t in tokens[at:] if t.role != "pause")))
    return spelt[-1].end if near and len(spelt) >= FEWEST_SPELT_DIGITS else None


def _is_mixed(value: str) -> bool:
    return any(map(str.isdigit, value)) or bool(_SYMBOL.search(value))


def _looks_secret(text: Text, kind: str, token: Token, *, announced: bool, near: bool) -> bool:
    typed, value = text.typed[token.start : token.end], token.plain.rstrip("!")
    digits = _SEPARATORS.sub("", value) if "," not in value or len(value.split(",")) > 2 else value
    if digits.isdecimal():
        lengths = _CODE_LENGTHS.get(kind, range(SHORTEST_PASSWORD, LONGEST_VALUE) if kind == "password" else ())
        if kind == "maybe_password" and announced:
            lengths = range(SHORTEST_UNANNOUNCED, LONGEST_VALUE)
        if not vocabulary().streets.isdisjoint(words_of(text.plain[token.end : token.end + 40].split(",")[0])[:3]):
            return False  # a pin on a map
        is_phone = len(digits) > LONGEST_PLAIN_CODE and kind in _CODE_LENGTHS and digits == value
        return near and len(digits) in lengths and not is_phone and not is_amount(text.plain, token.start, token.end)
    if _NEVER.fullmatch(value) or _UNLIKELY.fullmatch(value):
        return False
    if kind in _CODE_LENGTHS:
        is_code = _ONE_TIME_CODE.fullmatch(value) and len(value) > SHORTEST_PASSWORD and _is_mixed(value)
        return bool(is_code) and near and (announced or typed.isupper())
    if kind == "api_key":
        is_key = (_is_mixed(value) or looks_random(typed)) and " " not in value
        return is_key and len(value) >= (SHORTEST_KEY if near else 2 * SHORTEST_KEY)
    if announced:
        return len(value) >= SHORTEST_PASSWORD and _is_mixed(value)
    is_long = len(value) >= SHORTEST_UNANNOUNCED and " " not in value
    is_identifier = text.plain[token.start - 1] == "_" and value.replace("_", "").isalpha()  # "password_changed_at"
    return _is_mixed(value) and is_long and not is_identifier and (near or kind == "password")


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
