import pytest

from akira import Conversation, Message, Quote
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
        "apaga Benguela da tua memória",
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
        "tira isso",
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


@pytest.mark.parametrize("between", ["não", "gostas de futebol?", "não guardes isto: gostas de futebol?", None])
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


@pytest.mark.parametrize(
    "command", ["apaga a minha morada", "esquece Benguela", "esquece o que eu disse sobre Benguela"]
)
def test_what_may_be_meant_otherwise_waits_for_a_yes_and_then_leaves_no_copy(chat, command):
    assert "Moro em Benguela" in say(chat, command)
    assert fact_texts(chat, ANA) == FACTS
    say(chat, "sim")
    assert fact_texts(chat, ANA) == FACTS[1:]
    assert not holds(chat, "benguel")


def test_the_question_counts_and_quotes_the_messages_and_a_no_keeps_them(chat):
    said = [f"a renda da loja subiu {number} vezes" for number in range(7)]
    for text in said:
        chat.listen(ANA, text)
    question = say(chat, "esquece o que eu disse sobre a renda")
    assert [part in question for part in ("apagadas: 7", said[0], "e mais 2")] == [True] * 3
    say(chat, "não")
    say(chat, "sim")
    assert set(said) <= set(said_by(chat, ANA))


@pytest.mark.parametrize("order", ["Remove the part about the price", "Forget what I said about the price, make it 5"])
def test_a_change_to_a_draft_goes_to_the_model(chat, parrot, order):
    chat.listen(ANA, "The delivery price is 30")
    say(chat, order)
    say(chat, "yes")
    assert len(parrot.prompts) == 2
    assert "The delivery price is 30" in said_by(chat, ANA)


@pytest.mark.parametrize(
    ("command", "quotes", "at_once"),
    [
        ("apaga essa mensagem", True, True),
        ("não guardes isso", False, True),
        ("esquece isso", True, False),
        ("esquece isso", False, False),
        ("Delete my last message", False, False),
    ],
)
def test_one_message_goes_with_its_reply(chat, command, quotes, at_once):
    chat.process_message(ANA, Message("devo 500 mil ao Imbondeiro", id="m1"))
    say(chat, Message(command, quote=Quote(message_id="m1") if quotes else None))
    assert holds(chat, "imbondeir") != at_once
    say(chat, "sim")
    assert not holds(chat, "imbondeir")
    assert fact_texts(chat, ANA) == FACTS


def test_after_a_message_off_the_record_that_is_no_older_one(chat):
    say(chat, "não guardes isto: tenho asma")
    say(chat, "não guardes isso")
    assert fact_texts(chat, ANA) == FACTS


def test_a_repeated_command_does_not_eat_its_way_back(chat):
    for _ in range(2):
        say(chat, "não guardes isso")
    assert fact_texts(chat, ANA) == FACTS[:2]


def test_nobody_removes_the_message_of_another_by_quoting_it(chat):
    chat.process_message(RUI_IN_GROUP, Message("Gosto de marimba", id="m1"))
    for message in (Message("apaga essa mensagem", quote=Quote(message_id="m1")), "sim"):
        say(chat, message, ANA_IN_GROUP)
    assert fact_texts(chat, RUI_IN_GROUP) == ["Gosto de marimba"]


def test_a_number_is_asked_about_once_the_talk_has_moved_on(chat):
    for text in ("o que sabes sobre mim?", "dá-me três ideias para o jantar"):
        say(chat, text)
    assert "Gosto de kizomba" in say(chat, "esquece 2")
    assert fact_texts(chat, ANA) == FACTS


def test_a_yes_to_something_else_confirms_nothing(chat):
    say(chat, "esquece tudo")
    chat.record_reply(ANA, "Aqui é a dona. Entrego amanhã?")
    say(chat, "sim")
    assert fact_texts(chat, ANA) == FACTS


def test_what_was_said_after_a_command_stays(chat):
    say(chat, "esquece tudo")
    chat.listen(ANA, Message("sim", id="yes"))
    chat.listen(ANA, "Moro no Lubango")
    say(chat, Message("sim", id="yes"))
    assert (said_by(chat, ANA), fact_texts(chat, ANA)) == (["sim", "Moro no Lubango"], ["Moro no Lubango"])


def test_the_last_few_messages_go_together(chat):
    for text in ("apaga as minhas duas últimas mensagens", "sim"):
        say(chat, text)
    assert fact_texts(chat, ANA) == FACTS[:1]
