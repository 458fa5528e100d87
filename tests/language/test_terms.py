import pytest

from akira.language.terms import terms


@pytest.mark.parametrize(
    "family",
    [
        "reunião reuniao REUNIÕES reunioes",
        "viajei viajamos viajaste viajar viajou",
        "animal animais",
        "hotel hotéis hotels",
        "experiência experiencia experiências",
        "cão cães",
        "fiz fazer fez",
        "cooking cooked cooks cook",
        "bought buy buying",
        "city cities",
        "adoro adoooooro",
    ],
)
def test_forms_of_a_word_share_one_term(family):
    found = terms(family)
    assert len(found) == len(family.split())
    assert len(set(found)) == 1


def test_a_word_has_the_same_term_in_either_language():
    assert terms("the new laptops are here")[-1] == terms("já chegaram os laptops")[-1]


def test_function_words_are_no_terms():
    assert terms("O que é que ela tem? What is it about?") == []


def test_numbers_and_other_alphabets_stay_whole():
    assert terms("1000 Привет") == ["1000", "привет"]


def test_a_word_is_found_inside_text_without_spaces():
    assert set(terms("北京")) <= set(terms("我住在北京市"))
