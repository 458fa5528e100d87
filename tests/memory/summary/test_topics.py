from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from akira import Conversation, Message, Quote
from akira.language import fold
from akira.memory.summary import rules
from akira.memory.summary.reading import LONGEST_READ, LONGEST_TOPIC, parse
from akira.state.journal import Entry
from akira.state.summary import SummaryState
from tests.support.misses import known_misses

NOW = datetime(2026, 3, 6, tzinfo=UTC)
ANA = Conversation(user="ana")
OPENING = "O que é a fusão a frio?"


def talk(chat, *turns, conversation=ANA):
    for turn in turns:
        chat.listen(conversation, turn)
    return chat.summary(conversation)


def is_understood(dialogue):
    """Through the rules alone, as a database would make these hundreds of dialogues slow."""
    turns, wanted = dialogue.split(" => ")
    state = SummaryState()
    for key, turn in enumerate([OPENING, *turns.split(" | ")], 1):
        said, _, answer = turn.partition(" >> ")
        entry = Entry(id="", key=key, position=key, person=1, role="user", author="", text=said, sent_at=NOW)
        language = state.summary.language or "pt"
        rules.hear_user(state, entry, parse(said, language))
        rules.hear_bot(state, replace(entry, role="assistant", text=answer or "Ok.", answers=key), language)
    resolved = state.summary.resolved
    if wanted == "=":
        return resolved == said
    return all((word.lstrip("-") in fold(resolved)) != word.startswith("-") for word in [*wanted.split(", "), "-fusao"])


def test_the_invented_dialogues_are_understood_but_for_the_known_misses():
    lines = Path(__file__).with_name("dialogues.txt").read_text("utf-8").splitlines()
    cases = [line for line in lines if line and not line.startswith("#")]
    assert [case for case in cases if not is_understood(case)] == known_misses(__file__, "dialogues")


def test_name_from_the_bots_answer_can_be_pointed_to(chat, model):
    model.answer = "Foi Pablo Picasso, em 1937."
    chat.process_message(ANA, "Quem pintou a Guernica?")
    assert talk(chat, "onde nasceu?").resolved == "onde nasceu? (Pablo Picasso)"


def test_follow_up_gains_only_the_topic(chat):
    summary = talk(chat, "Fale tudo sobre anemia falciforme", "Eu não falei inglês", "Poxa", "cura? tratamento?")
    assert summary.resolved == "cura? tratamento? (anemia falciforme)"
    assert (summary.topic, summary.subtopics) == ("anemia falciforme", ["cura", "tratamento"])


def test_path_records_a_switch_and_a_return(chat):
    summary = talk(chat, "Fala do Namibe", "O que é o sarampo?", "voltando ao Namibe")
    assert summary.path == ["Namibe", "sarampo", "Namibe"]


def test_changing_the_subject_without_naming_one_leaves_no_topic(chat):
    summary = talk(chat, "O que é o sarampo?", "vamos mudar de assunto", "e então, porquê?")
    assert (summary.topic, summary.resolved) == (None, "e então, porquê?")


def test_links_tie_each_message_to_the_last_one_of_its_topic(chat):
    for number, text in enumerate(
        ["O que é o sarampo?", "kkk", "tem vacina?", "Fala do Namibe", "voltando ao sarampo"]
    ):
        chat.listen(ANA, Message(text=text, id=f"m{number}"))
    history = chat.history(ANA)
    assert [each.parent_id for each in history] == [None, "m0", "m0", None, "m2"]
    assert [each.topic_changed for each in history] == [True, False, False, True, True]
    assert [each.topic for each in history] == ["sarampo", "sarampo", "sarampo", "Namibe", "sarampo"]
    assert history[1].relevance < history[2].relevance < history[0].relevance


@pytest.mark.parametrize(
    ("quote", "topic"),
    [
        (Quote(message_id="old"), "sarampo"),
        (Quote(message_id="answer"), "sarampo"),
        (Quote(text="O que é o sarampo?"), "sarampo"),
        (Quote(text="A varicela dá comichão.", from_bot=True), "varicela"),
        (Quote(message_id="never seen"), "Namibe"),
    ],
)
def test_quoting_brings_a_topic_back(chat, quote, topic):
    chat.listen(ANA, Message(text="O que é o sarampo?", id="old"))
    chat.record_reply(ANA, "Uma doença viral.", id="answer")
    summary = talk(chat, "Fala do Namibe", Message(text="porquê?", quote=quote))
    assert (summary.topic, summary.resolved) == (topic, f"porquê? ({topic})")


def test_message_answered_after_later_ones_is_resolved_as_when_it_was_heard(chat, model):
    talk(chat, "O que é o sarampo?", Message(text="e a vacina?", id="q"), "Fala do Namibe")
    chat.process_message(ANA, Message(text="e a vacina?", id="q"))
    assert "e a vacina? (sarampo)" in model.prompt
    assert chat.summary(ANA).open_questions == ["O que é o sarampo?"]


def test_links_and_secrets_are_never_a_topic(chat):
    assert talk(chat, "O que é o sarampo?", "https://example.org/pagina @rui", "é grave?").topic == "sarampo"


@pytest.mark.parametrize(
    "text", ["a" * 65_536, "de " * 21_000, "k" * 39 + "x " * 30_000, "?!," * 21_000, "Ab-" * 21_000]
)
def test_only_a_bounded_part_of_a_huge_message_is_read_or_kept(chat, text):
    assert len(parse(text, "pt").text) <= LONGEST_READ
    assert len(talk(chat, text).model_dump_json()) < 2000


WORDS = "o que é a de e em para não ele the of is it did and , ? - Ana casa preço melhor 3 voltando fala kkk livro ’s"


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=12).map(" ".join) | st.text(max_size=30))
def test_a_subject_is_always_a_short_piece_of_its_message(text):
    parsed = parse(text, "pt")
    if parsed.subject:
        topic = parsed.spell(parsed.subject.words)
        assert topic in text
        assert 0 < len(topic) <= LONGEST_TOPIC
