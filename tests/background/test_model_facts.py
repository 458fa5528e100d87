import json

import pytest

from akira import Conversation, Message
from tests.support.models import Gate, Scripted

ANA = Conversation(user="ana")
BEES = "Aos fins de semana cuido das colmeias do meu avô"


class Extractor:
    """A background model that proposes `facts` when it is asked for facts."""

    def __init__(self, *facts):
        self.answer = json.dumps({"facts": [{"text": text, "message": 1, "tags": ["likes", "x"]} for text in facts]})
        self.asked = 0
        self.model = Scripted(answer=self.reply)

    def reply(self, messages):
        if "long-term memory" not in messages[0].text:
            return "{}"
        self.asked += 1
        return self.answer(messages) if callable(self.answer) else self.answer


def after_an_episode(open_chat, extractor, message):
    chat = open_chat(summary_model=extractor.model, model_retries=0)
    chat.process_message(ANA, message)
    chat.end_session(ANA)
    chat.flush()
    return chat


def test_the_model_adds_a_fact_once_the_episode_has_closed(open_chat, clock):
    extractor = Extractor("cuido das colmeias do meu avô")
    chat = open_chat(summary_model=extractor.model)
    chat.process_message(ANA, Message(BEES, id="m"))
    chat.flush()
    assert extractor.asked == 0
    clock.advance(hours=1)
    chat.flush()
    [fact] = chat.facts(ANA)
    assert (fact.text, fact.origin, fact.sources) == ("cuido das colmeias do meu avô", "model", ("m",))
    assert "likes" in fact.tags
    assert "x" not in fact.tags
    chat.shutdown()
    open_chat(summary_model=extractor.model).flush()
    assert extractor.asked == 1


@pytest.mark.parametrize(
    ("message", "proposal"),
    [
        (BEES, "tenho uma quinta no Huambo"),
        (BEES, "I look after my grandfather's hives"),
        ("Não cuido das colmeias", "cuido das colmeias"),
        ("Achas que cuido bem das colmeias?", "cuido bem das colmeias"),
        ("Ando a ler muito. Imagina que cuido de colmeias", "cuido de colmeias"),
        ("a minha irmã mora no Porto", "moro no Porto"),
    ],
)
def test_a_proposal_that_the_message_does_not_bear_out_is_dropped(open_chat, message, proposal):
    extractor = Extractor(proposal)
    chat = after_an_episode(open_chat, extractor, message)
    assert extractor.asked == 1
    assert chat.facts(ANA, status="all") == []


def test_what_rules_found_is_not_stored_twice(open_chat):
    chat = after_an_episode(open_chat, Extractor("Mora em Luanda"), "moro em Luanda")
    assert [fact.origin for fact in chat.facts(ANA)] == ["rule"]


def test_listening_calls_no_model(open_chat, clock):
    extractor = Extractor()
    chat = open_chat(summary_model=extractor.model)
    chat.listen(ANA, BEES)
    clock.advance(hours=1)
    chat.flush()
    assert extractor.model.calls == []


def test_a_failed_call_is_tried_again(open_chat):
    extractor = Extractor("cuido das colmeias")
    good, extractor.answer = extractor.answer, "not JSON"
    chat = after_an_episode(open_chat, extractor, BEES)
    assert chat.facts(ANA) == []
    extractor.answer = good
    chat.flush()
    assert [fact.text for fact in chat.facts(ANA)] == ["cuido das colmeias"]


def test_a_message_deleted_during_the_call_leaves_no_fact(open_chat):
    extractor = Extractor("cuido das colmeias")
    extractor.answer = gate = Gate(extractor.answer)
    chat = open_chat(summary_model=extractor.model)
    chat.process_message(ANA, Message(BEES, id="m"))
    chat.end_session(ANA)
    assert gate.reached.wait(30)
    chat.delete_message(ANA, "m")
    gate.release.set()
    chat.flush()
    assert chat.facts(ANA, status="all") == []
