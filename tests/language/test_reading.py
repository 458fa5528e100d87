import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from akira.language import fold, words
from akira.language.own_words import own_part
from akira.language.reading import read
from akira.language.terms import analyser
from akira.language.tokens import scan, without_bot


def test_sentences_end_at_stops_but_not_inside_titles_numbers_or_links():
    text = 'O Dr. Silva pesa 3.5 kg. Vê https://a.org/x?y=1 hoje!\n"Sim?" e tu'
    found = [text[start:end] for start, end in read(text).sentences]
    assert found == ["O Dr. Silva pesa 3.5 kg.", "Vê https://a.org/x?y=1 hoje!", '"Sim?"', "e tu"]


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        ("tem cura?", True),
        ("onde fica o Soyo", True),
        ("did you see it", True),
        ("傘はどこ？", True),
        ("quando chegar eu aviso", False),
        ("what a day!", False),
        ("vê https://a.org/?q=1", False),
    ],
)
def test_a_question_needs_no_mark_and_a_link_makes_none(text, asks):
    assert read(text).is_question is asks


def test_a_message_is_read_once():
    assert read("bom dia").signals is read("bom dia").signals


@pytest.mark.parametrize(("text", "code"), [("onde fica a praia", "pt"), ("cure and treatment", "en"), ("123", None)])
def test_language_is_told_where_there_is_a_sign(text, code):
    assert read(text).language == code


@pytest.mark.parametrize(
    ("text", "bare"),
    [
        ("@kira_bot, onde é?", "onde é?"),
        ("Zé, onde é?", "onde é?"),
        ("onde é, ze?", "onde é?"),
        ("fala com @rui", "fala com @rui"),
        ("a zebra fugiu", "a zebra fugiu"),
    ],
)
def test_only_the_bots_name_and_a_leading_mention_are_dropped(text, bare):
    assert without_bot(text, ["Zé"]) == bare


def test_each_language_has_its_own_stems_and_stop_words():
    assert analyser("pt").version == analyser("en").version != analyser("de").version
    assert analyser("de").terms("Häuser") == analyser("de").terms("Haus")
    assert analyser("ru").terms("новой") == analyser("ru").terms("новая")
    assert analyser("fr").content_words("the do") == ["the", "do"]
    assert analyser("umb").terms("Olonjo vietu") == ["olonjo", "vietu"]


@pytest.mark.parametrize(("query", "text"), [("猫", "邻居家的猫跑了"), ("여권", "여권을 넣어"), ("หมู", "ลุงเลี้ยงหมู")])
def test_a_word_is_found_inside_unspaced_text(query, text):
    assert set(analyser().terms(query)) <= set(analyser().terms(text))


def test_vowel_signs_tell_words_apart_and_stacked_marks_are_dropped():
    assert words("दाल दिल") == ["दाल", "दिल"]
    assert fold("A" + "\u0f71\u0f72" * 15_000 + " b") == "a b"


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.text(max_size=40) | st.text("aÉ1.,:?!\n\"'@ >\u0301ﷺ", max_size=40))
def test_any_text_is_read_into_spans_that_lose_nothing(text):
    reading = read(text)
    assert "".join("".join(text[start:end] for start, end in reading.sentences).split()) == "".join(text.split())
    assert all(token.key and " " not in token.key for token in scan(text))
    assert all(0 <= value <= 1 for value in reading.signals.values())
    assert len(own_part(text).text) <= len(text)
