import pytest

from akira import InputError, whatsapp_id


@pytest.mark.parametrize(
    "given",
    [
        "244900000001",
        244900000001,
        "244900000001:12@s.whatsapp.net",
        "244900000001_1:3@s.whatsapp.net",
        "244900000001@c.us",
        "244900000001@S.WHATSAPP.NET",
        "+244 900 000 001",
        "\u202a+244 900\u2011000\u2011001\u202c",
        "00244 (900) 000-001",
        "whatsapp:+244900000001",
    ],
)
def test_every_spelling_of_a_number_is_its_digits(given):
    assert whatsapp_id(given) == "244900000001"


@pytest.mark.parametrize("given", ["244900000001@lid", "244900000001:7@lid", "244900000001:99@hosted.lid"])
def test_a_lid_is_never_a_phone_number(given):
    assert whatsapp_id(given) == "244900000001@lid"


@pytest.mark.parametrize("given", ["244900000001-1612345678@g.us", "Ana_b", "ana:12", "lid_123", "12@example.org"])
def test_other_ids_stay_as_they_are(given):
    assert whatsapp_id(f" {given} ") == given


@pytest.mark.parametrize(
    "given", [None, "", " ", "+", "0", "Desconhecido", "anônimo", "undefined@s.whatsapp.net", "@lid", "N/A", "0@c.us"]
)
def test_a_placeholder_is_nobody(given):
    assert whatsapp_id(given) is None


def test_what_is_neither_text_nor_a_number_is_refused():
    with pytest.raises(InputError, match="float"):
        whatsapp_id(2.449e11)
