from pathlib import Path

import pytest

from akira.privacy.wordings import readings

# Invented and model-labelled: the kind of command, a tab, and a wording of it.
WORDINGS = [line.split("\t") for line in Path(__file__).with_name("wordings.txt").read_text("utf-8").splitlines()]
ANSWERS = {"yes", "no", "every", "picks"}


@pytest.mark.parametrize(("kind", "text"), WORDINGS)
def test_wordings_are_told_apart(kind, text):
    assert next((each.kind for each in readings(text) if each.kind not in ANSWERS), "none") == kind


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("esquece 1, 2 e 3", (1, 2, 3)),
        ("forget the second one", (2,)),
        ("esquece o último", (-1,)),
        ("forget one", (1,)),
    ],
)
def test_numbers_are_read_in_digits_and_in_words(text, numbers):
    assert readings(text)[0].numbers == numbers


@pytest.mark.parametrize("text", ["sim?", "não sei", "sim, mas antes diz-me as horas", "yes and no"])
def test_a_hesitant_answer_is_no_answer(text):
    assert readings(text) == []
