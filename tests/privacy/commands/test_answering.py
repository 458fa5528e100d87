import pytest

from akira import Conversation, Message
from tests.support.privacy import Parrot, fact_texts, holds, next_prompt, said_by

ANA = Conversation(user="ana")
ANA_IN_GROUP = Conversation(user="ana", group="familia")
RUI_IN_GROUP = Conversation(user="rui", group="familia")
FACTS = ["Moro em Benguela", "Gosto de kizomba", "Gosto de xadrez"]


@pytest.fixture
def parrot():
    return Parrot()


@pytest.fixture
def chat(open_chat, parrot):
    chat = open_chat(model=parrot)
    for text in FACTS:
        chat.process_message(ANA, text)
    parrot.prompts.clear()
    return chat


def say(chat, text, who=ANA):
    return chat.process_message(who, text).text


def test_facts_are_listed_and_forgotten_by_number_without_the_model(chat, parrot):
    assert "1. Moro em Benguela\n2. Gosto de kizomba\n3. Gosto de xadrez" in say(chat, "O que você lembra sobre mim?")
    assert "Gosto de kizomba" in say(chat, "Esquece 2")
    assert "Gosto de xadrez" in say(chat, "esquece o 3")
    assert parrot.prompts == []
    assert fact_texts(chat, ANA) == ["Moro em Benguela"]
    assert not holds(chat, "kizomb")
    assert "kizomb" not in next_prompt(chat, parrot, ANA)


@pytest.mark.parametrize(
    "command",
    [
        "esquece onde eu moro",
        "Esqueça que eu moro em Benguela",
        "apaga a minha morada",
        "esquece Benguela",
        "esquece o que eu disse sobre Benguela",
        "please forget where I live",
    ],
)
def test_a_fact_goes_at_once_and_the_command_keeps_no_copy(chat, parrot, command):
    assert "Moro em Benguela" in say(chat, command)
    assert fact_texts(chat, ANA) == FACTS[1:]
    assert not holds(chat, "benguel")
    assert "benguel" not in next_prompt(chat, parrot, ANA)


@pytest.mark.parametrize(
    ("answer", "left"), [("2", 2), ("o segundo", 2), ("todos", 1), ("nenhum", 3), ("7", 3), ("sim", 3)]
)
def test_where_several_things_match_it_asks_which(chat, answer, left):
    assert "1. Gosto de kizomba\n2. Gosto de xadrez" in say(chat, "esquece os meus gostos")
    assert fact_texts(chat, ANA) == FACTS
    say(chat, answer)
    assert fact_texts(chat, ANA) == FACTS[:left]


def test_a_doubtful_match_is_never_removed_unasked(chat):
    say(chat, "esquece onde mora o Rui")
    say(chat, "esquece que moro em Lisboa")
    assert fact_texts(chat, ANA) == FACTS


def test_a_number_means_nothing_before_a_list_was_shown(chat):
    assert "1. Moro em Benguela" in say(chat, "esquece 1")
    assert fact_texts(chat, ANA) == FACTS


@pytest.mark.parametrize(
    "text",
    [
        "esquece, deixa lá",
        "esqueci a chave",
        "sim",
        "2",
        "apaga 2",
        "apaga a minha reunião",
        "esquece o xadrez, quero damas",
    ],
)
def test_ordinary_messages_go_to_the_model_and_delete_nothing(chat, parrot, text):
    say(chat, text)
    assert len(parrot.prompts) == 1
    assert fact_texts(chat, ANA) == FACTS
    assert said_by(chat, ANA) == [*FACTS, text]


def test_forgetting_everything_asks_first_and_covers_one_member_in_one_room(chat, parrot):
    say(chat, "Sou alérgica a amendoim", ANA_IN_GROUP)
    say(chat, "Gosto de marimba", RUI_IN_GROUP)
    before = [each for each in chat.history(RUI_IN_GROUP) if "marimba" in each.text]
    assert "neste grupo" in say(chat, "esquece tudo", ANA_IN_GROUP)
    say(chat, "sim", RUI_IN_GROUP)
    say(chat, "sim", ANA)
    assert holds(chat, "amendo")

    assert "Esqueci tudo" in say(chat, "Sim!", ANA_IN_GROUP)

    assert not holds(chat, "amendo")
    assert [each for each in chat.history(RUI_IN_GROUP) if "marimba" in each.text] == before
    assert fact_texts(chat, RUI_IN_GROUP) == ["Gosto de marimba"]
    assert fact_texts(chat, ANA) == FACTS


def test_a_question_outlives_a_restart_and_is_answered_in_its_language(chat, open_chat, parrot):
    assert "private chat" in say(chat, "forget everything")
    chat.shutdown()
    chat = open_chat(model=parrot)
    assert "I have forgotten everything" in say(chat, "yes")
    assert chat.facts(ANA) == []


@pytest.mark.parametrize("between", ["não", "gostas de futebol?", None])
def test_a_later_yes_confirms_nothing(chat, clock, between):
    say(chat, "esquece tudo")
    if between:
        say(chat, between)
    else:
        clock.advance(minutes=20)
    say(chat, "sim")
    assert fact_texts(chat, ANA) == FACTS


def test_a_group_lists_only_what_the_asker_said_there(chat):
    say(chat, "Sou alérgica a amendoim", ANA_IN_GROUP)
    say(chat, "Gosto de marimba", RUI_IN_GROUP)
    listing = say(chat, "o que sabes sobre mim?", ANA_IN_GROUP)
    assert [word for word in ("amendoim", "marimba", "Benguela") if word in listing] == ["amendoim"]
    say(chat, "esquece 1", RUI_IN_GROUP)
    say(chat, "esquece o que eu disse sobre amendoim", RUI_IN_GROUP)
    assert fact_texts(chat, ANA_IN_GROUP) == ["Sou alérgica a amendoim"]
    assert fact_texts(chat, RUI_IN_GROUP) == ["Gosto de marimba"]


def test_a_redelivered_command_is_not_carried_out_again(chat):
    command = Message("esquece onde eu moro", id="c1")
    chat.process_message(ANA, command)
    say(chat, "Moro no Lubango")
    assert chat.process_message(ANA, command).replayed
    assert "Moro no Lubango" in fact_texts(chat, ANA)


def test_a_command_that_was_listened_to_first_leaves_no_copy(chat):
    command = Message("esquece que moro em Benguela", id="c1")
    chat.listen(ANA, command)
    assert fact_texts(chat, ANA) == FACTS
    chat.process_message(ANA, command)
    assert not holds(chat, "benguel")


def test_a_forwarded_command_is_not_obeyed(chat):
    chat.process_message(ANA, Message("esquece onde eu moro", forwarded=True))
    assert fact_texts(chat, ANA) == FACTS


def test_the_operator_can_switch_commands_off(chat, parrot):
    chat.configure(hub="default", commands=False)
    say(chat, "esquece onde eu moro")
    assert len(parrot.prompts) == 1
    assert fact_texts(chat, ANA) == FACTS
