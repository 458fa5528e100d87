"""The notes pass keeps the card in order."""

import json
import re

import pytest

from akira import Conversation
from tests.support.notes import Writer, sitting

ANA = Conversation(user="ana")
SHORT, ALLERGY = "Responde sempre em frases curtas", "Sou alérgica a amendoim"


@pytest.fixture
def ending(open_chat, clock):
    """Says `first`, and in a later sitting `then`. The model ends the line of `first` by the message with `by`."""

    def run(first, then, by):
        def answer(messages):
            line = re.search(rf"^C(\d+) .*{first}", messages[1].text, re.MULTILINE)
            message = re.search(rf"^(\d+) .*{by}", messages[1].text, re.MULTILINE)
            return json.dumps({"ended": [{"line": line[1], "message": message[1]}] if line and message else []})

        writer = Writer()
        writer.instead = answer
        chat = open_chat(summary_model=writer.model, enrich_listened=True)
        for text in (first, then):
            sitting(chat, ANA, text)
            clock.advance(hours=2)
        return chat

    return run


def lines(chat):
    return [line.text for line in chat.card(ANA)]


def test_a_line_that_is_withdrawn_in_other_words_leaves_until_that_message_is_deleted(ending):
    withdrawal = "Hoje percebi que os textos grandes afinal me ajudam"
    chat = ending(SHORT, withdrawal, by="textos grandes")
    assert SHORT not in lines(chat)
    chat.delete_message(ANA, withdrawal)
    assert SHORT in lines(chat)


def test_a_line_that_the_model_finds_idle_leaves(ending):
    assert SHORT not in lines(ending(SHORT, "O jantar ficou marcado no Mussulo", by=SHORT))


@pytest.mark.parametrize("by", [ALLERGY, "emprego"])
def test_a_limit_is_never_idle_and_no_other_subject_ends_it(ending, by):
    assert ALLERGY in lines(ending(ALLERGY, "Mudei de emprego na semana passada", by=by))
