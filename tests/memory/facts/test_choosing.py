import pytest

from akira import Conversation, Message
from akira.memory import facts

ANA = Conversation(user="ana")
SAID = [
    "sou enfermeira",
    "moro em Benguela",
    "a minha meta é abrir uma clínica",
    "sou alérgica a amendoim",
    "tenho 27 anos",
    "gosto de xadrez",
    "chamo-me Ana",
]


def found(chat, query, conversation=ANA):
    return [item.text for item in chat.recall(conversation, query, kinds=["fact"])]


@pytest.fixture
def known(chat):
    for text in SAID:
        chat.listen(ANA, text)
    return chat


def test_a_question_finds_facts_by_tag_or_words_and_no_others(known):
    expected = {
        "qual é a minha profissão?": ["sou enfermeira"],
        "what do I do for a living?": ["sou enfermeira"],
        "vamos rever os OKRs": ["a minha meta é abrir uma clínica"],
        "planejamento": ["a minha meta é abrir uma clínica"],
        "onde é que eu moro": ["moro em Benguela"],
        "dá-me uma receita de bolo": ["sou alérgica a amendoim"],
        "quantos anos tenho?": ["tenho 27 anos"],
        "aberturas de xadrez": ["gosto de xadrez"],
        "em que ano acabou a guerra?": [],
        "qual é o nome da capital do Peru?": [],
        "onde mora o presidente?": [],
    }
    assert {query: found(known, query) for query in expected} == expected


def test_asking_about_oneself_finds_everything(known):
    assert sorted(found(known, "quem sou eu?")) == sorted(SAID)


def test_a_tag_outranks_words_and_a_recent_fact_an_old_one(chat, clock):
    chat.listen(ANA, "gosto de jazz")
    clock.advance(days=300)
    chat.listen(ANA, "gosto de semba")
    chat.remember(ANA, "O vizinho ouve música alta")
    assert found(chat, "de que música eu gosto?") == ["gosto de semba", "gosto de jazz", "O vizinho ouve música alta"]


def test_an_operators_tag_finds_facts_from_before_and_after_it(open_chat):
    before = open_chat()
    before.remember(ANA, "Usa o Primavera")
    before.shutdown()
    chat = open_chat(fact_tags={"erp": ["Primavera", "SAP", "faturação"]})
    assert "erp" in chat.remember(ANA, "Vai migrar para SAP").tags
    assert sorted(found(chat, "problema na faturação")) == ["Usa o Primavera", "Vai migrar para SAP"]


def test_a_tag_given_to_remember_finds_its_fact(chat):
    chat.remember(ANA, "Paga a 60 dias", tags=["Cobrança"])
    chat.remember(ANA, "Abrir loja no Huambo", tags=["goals"])
    assert found(chat, "como vai a cobranca?") == ["Paga a 60 dias"]
    assert found(chat, "revisão de OKR") == ["Abrir loja no Huambo"]


def test_nearness_in_meaning_finds_only_the_askers_facts(chat):
    ana, rui = Conversation(user="ana", group="g"), Conversation(user="rui", group="g")
    near, far, others = (
        chat.remember(ana, "Cria abelhas"),
        chat.remember(ana, "Usa Linux"),
        chat.remember(rui, "Vende mel"),
    )
    similarity = {int(near.id[1:]): 0.7, int(far.id[1:]): 0.1, int(others.id[1:]): 0.9}
    services = chat.engine.main
    with services.reading(ana) as (tx, scope):
        assert [item.id for item in facts.search(services, tx, scope, "apicultura", 12, similarity)] == [near.id]


@pytest.mark.parametrize(("mode", "expected"), [("shared", [("Ana Silva", "moro no Lobito")]), ("per_member", [])])
def test_a_question_about_a_member_finds_their_facts_only_in_a_shared_group(open_chat, mode, expected):
    chat = open_chat(group_memory=mode)
    ana, rui = Conversation(user="1", group="g"), Conversation(user="2", group="g")
    chat.listen(Conversation(user="1"), Message("moro na rua Secreta", name="Ana Silva"))
    chat.listen(ana, Message("moro no Lobito", name="Ana Silva"))
    chat.listen(rui, Message("moro em Viana", name="Rui"))
    assert [(item.author, item.text) for item in chat.recall(rui, "onde mora a Ana?", kinds=["fact"])] == expected
    assert found(chat, "onde moro?", rui) == ["moro em Viana"]


def test_the_current_fact_has_the_last_word_in_the_prompt(chat, model):
    for text in ["moro em Luanda", "mudei-me para o Lobito", *["pois"] * 120]:
        chat.listen(ANA, text)
    chat.process_message(ANA, "onde é que eu moro?")
    remembered = model.prompt.rpartition("<memory>")[2].partition("</memory>")[0]
    assert remembered.rindex("mudei-me para o Lobito") > remembered.rfind("Luanda")
    assert not any("fact from" in line and "Luanda" in line for line in remembered.splitlines())
