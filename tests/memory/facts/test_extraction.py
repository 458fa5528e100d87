from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from akira.memory.facts.extraction import MOST_CLAIMS, extract
from akira.memory.facts.grammar import grammars
from akira.memory.facts.patterns import Notation
from akira.memory.facts.tags import KINDS, kind_of
from benchmarks.facts import read_cases

CASES = read_cases(Path(__file__).with_name("wordings.txt"))


@pytest.mark.parametrize(("with_facts", "floor"), [(True, 0.99), (False, 0.98)])
def test_statements_become_facts_and_questions_wishes_and_figures_of_speech_do_not(with_facts, floor):
    cases = [case for case in CASES if bool(case.has) == with_facts]
    missed = [(case.messages, case.found()) for case in cases if not case.passes()]
    assert len(missed) <= (1 - floor) * len(cases), missed


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            "Olá! Vivo em São Tomé e Príncipe desde 2019",
            [("Vivo em São Tomé e Príncipe desde 2019", "São Tomé e Príncipe")],
        ),
        ("mudei-me de Lisboa para o Porto", [("mudei-me para o Porto", "Porto")]),
        ("gosto de chá e de café", [("gosto de chá", "chá"), ("gosto de café", "café")]),
        ("I'm vegan and work at Acme", [("I'm vegan", "vegan"), ("I work at Acme", "Acme")]),
        ('o meu livro favorito é "Mayombe"', [('o meu livro favorito é "Mayombe"', "Mayombe")]),
    ],
)
def test_a_fact_keeps_the_users_own_words(message, expected):
    assert [(claim.text, claim.value) for claim in extract(message) if not claim.denies] == expected


def test_every_rule_compiles_and_has_a_tag():
    tagged = {kind for kinds in KINDS.values() for kind in kinds.split()}
    for grammar in grammars():
        for pattern, rule in {
            id(pair[0]): pair for word in grammar.signs | {"o", "a"} for pair in grammar.rules_from(word)
        }.values():
            assert pattern.match("") is None
            assert kind_of(rule.slot) in tagged


def test_an_unbalanced_pattern_is_refused():
    with pytest.raises(ValueError, match="is due"):
        Notation({}, []).pattern("(a | b]")


@pytest.mark.parametrize("piece", ["sou ", "sou médico, ", "a@", "1.", "'", "moro em Ab, Cd, ", "lembra-te que x. "])
def test_a_hostile_message_gives_a_bounded_number_of_claims(piece):
    assert len(extract(piece * (65_536 // len(piece)))) <= MOST_CLAIMS


WORDS = sorted({word for case in CASES for message in case.messages for word in message.split()})


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=12))
def test_any_jumble_of_words_gives_claims_with_text(words):
    assert all(claim.text and claim.slot for claim in extract(" ".join(words)))
