"""The operator's details arrive whole, and each hub may choose what is redacted."""

import asyncio

import pytest

from akira import Conversation, InputError, Message, redact
from akira.testing import tool_call
from tests.support.privacy import holds

ANA, IN_SHOP = Conversation(user="ana"), Conversation(user="ana", hub="loja")
IBAN, CARD, CPF = "PT50 0002 0123 1234 5678 9015 4", "4111 1111 1111 1111", "529.982.247-25"


def by_graph(chat, message, mode):
    *_, last = chat.graph.stream({"messages": [message.text], "user": "ana"}, stream_mode=mode, durability="sync")
    return last.get("record", last)["messages"][-1].text


WAYS_OUT = {
    "sync": lambda chat, message: chat.process_message(ANA, message).text,
    "async": lambda chat, message: asyncio.run(chat.aprocess_message(ANA, message)).text,
    "stream": lambda chat, message: "".join(chat.stream_message(ANA, message)),
    "retry": lambda chat, message: [chat.process_message(ANA, message) for _ in range(2)][1].text,
    "values": lambda chat, message: by_graph(chat, message, "values"),
    "updates": lambda chat, message: by_graph(chat, message, "updates"),
}


@pytest.mark.parametrize("way", WAYS_OUT)
def test_what_a_tool_gives_reaches_the_next_tool_and_the_user_and_is_not_stored(open_chat, model, way):
    def card() -> str:
        """The customer's card."""
        return f"cartão {CARD}"

    def charge(number: str) -> str:
        """Charges a card."""
        return "pago" if number == CARD else "recusado"

    model.script = [tool_call("card"), tool_call("charge", number=CARD), f"Cobrei o {CARD}."]
    chat = open_chat(tools=[card, charge], checkpoints_kept=50)
    assert WAYS_OUT[way](chat, Message("paga com o meu cartão", id="m1")) == f"Cobrei o {CARD}."
    assert model.calls[-1][-1].text == "pago"
    assert not holds(chat, CARD)


def test_the_personas_and_the_knowledges_details_are_stored_whole(open_chat, model):
    chat = open_chat(persona=f"O IBAN da loja é {IBAN}.")
    chat.load_knowledge([{"name": "Casa Mulemba", "rede": "a senha do wifi é Coqueiro2025"}])
    model.answer = f"IBAN {IBAN.replace(' ', '')}. A senha é Coqueiro2025. O cartão {CARD} falhou."
    chat.process_message(ANA, "como pago na Casa Mulemba, e qual é a rede?")
    assert chat.history(ANA)[1].text == model.answer.replace(CARD, "[redacted:card]")


def test_a_knowledge_reply_without_a_model_is_whole(open_chat):
    chat = open_chat(model="none")
    chat.load_knowledge([{"name": "Casa Mulemba", "iban": IBAN}])
    assert IBAN in chat.process_message(ANA, "qual é o IBAN da Casa Mulemba?").text


def test_an_own_agents_reply_comes_back_whole(chat):
    assert chat.record_reply(ANA, f"Pague para o IBAN {IBAN}").text == f"Pague para o IBAN {IBAN}"
    assert not holds(chat, IBAN)


def test_a_hub_chooses_for_itself_and_keeps_the_managers_patterns(open_chat):
    chat = open_chat(redact_patterns={"staff": r"EMP-\d+"})
    chat.configure(hub="loja", redact_disabled=["cpf"], redact_patterns={"coupon": r"VALE\d+"})
    for who in (ANA, IN_SHOP):
        chat.process_message(who, f"cpf {CPF}, EMP-12, VALE7")
    assert chat.history(ANA)[0].text == "cpf [redacted:cpf], [redacted:staff], VALE7"
    assert chat.history(IN_SHOP)[0].text == f"cpf {CPF}, [redacted:staff], [redacted:coupon]"


@pytest.mark.parametrize(
    "given", [{"redact_disabled": ["cfp"]}, {"redact_patterns": {"a": "("}}, {"group": "g", "redact_disabled": ["cpf"]}]
)
def test_a_bad_choice_is_refused_and_not_stored(chat, given):
    with pytest.raises(InputError, match="redact_"):
        chat.configure(hub="loja", **given)
    assert chat.configure(hub="loja") == {}


def test_a_pattern_that_runs_away_is_stopped(chat):
    chat.configure(hub="loja", redact_patterns={"slow": r"(a|aa)+$"})
    with pytest.raises(InputError, match="slow took over"):
        chat.listen(IN_SHOP, "a" * 80 + "!")


@pytest.mark.parametrize(
    ("text", "secrets"),
    [
        ("comprar: milk, bread, butter, cheese, rice, tomato, onion, garlic, salt, sugar, coffee, lemon", 0),
        ("pack: wallet, keys, phone, socks, shirts, towel, charger, hat, soap, book, pen, map, tickets", 0),
        ("legal, winner, thank, year, wave, sausage, worth, useful, legal, winner, thank, yellow", 1),
        ("senha antiga Girassol88, nova Acacia#44", 2),
        ("senha antiga girassol, nova acacia", 2),
        ("senha antiga fraca, nova forte", 0),
        ("mi contraseña es girasol", 1),
        ("mi contraseña es muy segura", 0),
    ],
)
def test_lists_are_no_phrases_and_second_passwords_are_secrets(text, secrets):
    assert redact(text).count("[redacted:password]") == secrets
