import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from akira.language.redaction import KINDS, Redactor, redact
from akira.state.errors import InputError


# Invented and model-labelled. A secret stands between « and »; a line with none must stay as it is.
def cases(name):
    return [line.replace("\\n", "\n") for line in Path(__file__).with_name(name).read_text("utf-8").splitlines()]


CASES = cases("cases.txt") + cases("typed.txt")


@pytest.mark.parametrize("case", CASES)
def test_secrets_go_and_everything_else_stays(case):
    redacted = redact(re.sub("[«»]", "", case))
    assert re.sub(r"\[redacted:\w+\]", "«»", redacted) == re.sub("(?s)«.*?»", "«»", case)
    assert redact(redacted) == redacted


def test_most_of_a_harder_set_comes_out_exactly_right():
    harder = cases("typed_more.txt")
    results = [re.sub(r"\[redacted:\w+\]", "«»", redact(re.sub("[«»]", "", case))) for case in harder]
    assert sum(result == re.sub("(?s)«.*?»", "«»", case) for result, case in zip(results, harder, strict=True)) >= 77


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        ({"password": "girassol"}, "password"),
        ({"userPassword": "is weak"}, "password"),
        ({"form": [{"senha_do_wifi": 19751975}]}, "password"),
        ({"password": {"new": "girassol"}}, "password"),
        ({"name": "senha", "value": "girassol"}, "password"),
        ({"pin": 4821}, "pin"),
        ({"card_cvv": "737"}, "security_code"),
        ({"data": 5555555555554444}, "card"),
        ({"cardNumber": 4111111111111111.0}, "card"),
        ({"cpf": 52998224725}, "cpf"),
        ({"apiKey": "f3a9c1d07b5e4a2c"}, "api_key"),
        ({"4111111111111111": True}, "card"),
    ],
)
def test_in_data_a_key_is_the_label_of_its_value(data, kind):
    redacted = Redactor().fields(data)
    assert re.findall(r"\[redacted:(\w+)\]", str(redacted)) == [kind]
    assert Redactor().fields(redacted) == redacted
    assert Redactor(disabled=[kind]).fields(data) == data


def test_harmless_data_keeps_its_values_and_their_types():
    data = {
        "senha": 42,
        "has_password": "yes",
        "password_changed_at": "2026-03-01",
        "password": None,
        "pin": True,
        "token_count": 123456,
        "order": 4111111111111111,
        "id": 52998224725,
        "key": {"id": "3EB0C767D26A1D8B1C5F"},
        "status_code": 404,
        "price": 12.5,
    }
    assert repr(Redactor().fields(data)) == repr(data)


EXAMPLES = {
    "password": "senha: Acacia#44",
    "pin": "o pin é 4821",
    "api_key": "usa sk-proj-abcDEF1234567890abcdef",
    "card": "4012 8888 8888 1881",
    "security_code": "cvv 918",
    "iban": "NL91 ABNA 0417 1643 00",
    "cpf": "529.982.247-25",
    "cnpj": "12.ABC.345/01DE-35",
    "id_number": "006789123BA045",
    "tax_number": "NIF 501964843",
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_has_its_placeholder_and_can_be_disabled(kind):
    assert redact(EXAMPLES[kind]).endswith(f"[redacted:{kind}]")
    assert Redactor(disabled=[kind])(EXAMPLES[kind]) == EXAMPLES[kind]


def test_a_private_key_goes_whole():
    key = "-----BEGIN RSA PRIVATE KEY-----\nMIIEow\nIBAAKC\n-----END RSA PRIVATE KEY-----"
    assert redact(f"aqui:\n{key}\nobrigado") == "aqui:\n[redacted:api_key]\nobrigado"


def test_decomposed_accents_and_odd_spaces_hide_nothing():
    assert "4821" not in redact("o co\u0301digo do carta\u0303o e\u0301 4821")
    assert "Acacia" not in redact("se\u200bnha: Acacia#44")
    assert redact("4012\u00a08888\u00a08888\u00a01881") == "[redacted:card]"


def test_operators_add_kinds_and_count_what_is_replaced():
    seen = []
    redactor = Redactor({"staff": r"EMP-\d{5}", "plate": r"matrícula (?P<secret>\S+)"}, on_redact=seen.append)
    redacted = redactor("EMP-00412, matrícula LD-12-34-AB e pin 4821")
    assert redacted == "[redacted:staff], matrícula [redacted:plate] e pin [redacted:pin]"
    assert redactor(redacted) == redacted
    assert seen == ["staff", "plate", "pin"]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"patterns": {"staff": "("}}, "redact_patterns: staff"),
        ({"patterns": {"No good": "x"}}, "redact_patterns"),
        ({"disabled": ["phone"]}, "redact_disabled.*phone"),
    ],
)
def test_a_bad_setting_is_named(arguments, named):
    with pytest.raises(InputError, match=named):
        Redactor(**arguments)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([word for case in CASES for word in re.split("[«» ]", case)]) | st.text(max_size=3)))
def test_redacting_twice_changes_nothing(words):
    once = redact(" ".join(words))
    assert redact(once) == once


@pytest.mark.slow
@pytest.mark.parametrize(
    "piece", ["1 ", "de12 ", 'senha "', "pin_", "eyJaaaaaaaaaa.", "://a:", "seed 1. aa ", "\u0316\u0301"]
)
def test_the_longest_hostile_text_is_got_through(piece):
    text = (piece * 65_536)[:65_000]
    assert redact(f"{text}\n\n. cpf 529.982.247-25").endswith("[redacted:cpf]")
