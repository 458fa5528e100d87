from datetime import UTC, datetime

import pytest

from akira import Conversation, InputError, Message, Quote
from tests.support.privacy import fact_texts, holds, next_prompt, said_by

ANA = Conversation(user="ana")
ANA_IN_GROUP = Conversation(user="ana", group="familia")
RUI_IN_GROUP = Conversation(user="rui", group="familia")


def test_a_forgotten_fact_is_absent_from_every_byte_and_from_the_next_prompt(open_chat, parrot):
    chat = open_chat(model=parrot, digest_every=5, verbatim_size=4)
    chat.process_message(ANA, Message("Moro em Benguela", metadata={"raw": {"body": "Moro em Benguela"}}))
    chat.process_message(ANA, Message("e as praias?", quote=Quote(text="Eco: Moro em Benguela, certo?")))
    parrot.script = "Os benguelenses adoram peixe. #AmoBenguela"
    chat.process_message(ANA, "o que se come por cá?")
    parrot.script = None
    for number in range(10):
        chat.process_message(ANA, f"fala do planeta número {number}")
    chat.end_session(ANA)
    chat.flush()
    assert holds(chat, "benguel")

    removed = chat.forget(ANA, fact_id=chat.facts(ANA)[0].id)

    assert (removed.facts, removed.messages, removed.rewritten, removed.threads) == (1, 1, 3, 1)
    assert not holds(chat, "benguel")
    assert "benguel" not in next_prompt(chat, parrot, ANA, "onde é que eu moro?")
    assert "Os […] adoram peixe. #[…]" in [each.text for each in chat.history(ANA)]
    assert len(said_by(chat, ANA)) == 13


def test_older_versions_go_too_and_none_is_revived(chat):
    for text in ["Moro em Malanje", "mudei-me para o Huambo", "Gosto de xadrez"]:
        chat.process_message(ANA, text)
    assert chat.forget(ANA, matching="onde eu moro").facts == 2
    assert fact_texts(chat, ANA) == ["Gosto de xadrez"]
    assert not holds(chat, "malanj")
    assert not holds(chat, "huamb")


def test_an_older_version_is_found_by_its_value(chat):
    for text in ["Moro em Malanje", "mudei-me para o Huambo"]:
        chat.process_message(ANA, text)
    assert chat.forget(ANA, matching="malanje")
    assert not holds(chat, "malanj")


def test_another_fact_from_the_same_message_stays(chat):
    chat.process_message(ANA, Message("Chamo-me Belmira e tenho 27 anos", name="Belmira Neto"))
    chat.process_message(ANA, Message("bom dia", name="Belmira Neto"))
    chat.forget(ANA, matching="o meu nome")
    assert not holds(chat, "belmir")
    [age] = fact_texts(chat, ANA)
    assert "27" in age


def test_words_find_messages_that_gave_no_fact(chat):
    for text in ["o divórcio correu mal", "vi um bom filme", "amanhã assino os papéis do divorcio"]:
        chat.process_message(ANA, text)
    assert chat.forget(ANA, matching="divórcio").messages == 2
    assert said_by(chat, ANA) == ["vi um bom filme"]
    assert not holds(chat, "divorc")
    assert not holds(chat, "divórc")


def test_a_near_miss_removes_nothing(chat):
    chat.process_message(ANA, "Gosto de kizomba")
    assert not chat.forget(ANA, matching="gosto de xadrez")
    assert fact_texts(chat, ANA) == ["Gosto de kizomba"]


def test_a_reply_to_another_member_loses_the_value(chat, parrot):
    chat.process_message(ANA_IN_GROUP, "Moro em Benguela")
    parrot.script = "Ela vive em Benguela."
    chat.process_message(RUI_IN_GROUP, "onde vive ela?")
    chat.forget(ANA_IN_GROUP, matching="onde moro")
    assert not holds(chat, "benguel")
    assert "benguel" not in next_prompt(chat, parrot, RUI_IN_GROUP)


def test_what_another_member_said_of_themselves_stays(chat, parrot):
    chat.process_message(ANA_IN_GROUP, Message("Moro em Benguela", name="Ana"))
    chat.process_message(RUI_IN_GROUP, "Moro em Benguela")
    parrot.script = "A Ana mora em Benguela."
    chat.process_message(RUI_IN_GROUP, "e ela?")
    chat.forget(ANA_IN_GROUP, matching="Benguela")
    assert fact_texts(chat, RUI_IN_GROUP) == ["Moro em Benguela"]
    assert ["Benguela" in each.text for each in chat.history(RUI_IN_GROUP)] == [False, True, True, False, False]


def test_nobody_forgets_for_another_or_in_another_room(chat):
    chat.process_message(ANA_IN_GROUP, "Moro em Benguela")
    chat.process_message(RUI_IN_GROUP, "olá")
    chat.process_message(ANA, "olá")
    [fact] = chat.facts(ANA_IN_GROUP)
    for outsider in (RUI_IN_GROUP, ANA, Conversation(user="ana", group="familia", hub="other")):
        assert not chat.forget(outsider, fact_id=fact.id)
        assert not chat.forget(outsider, matching="Benguela")
    assert chat.facts(ANA_IN_GROUP) == [fact]


def test_a_dry_run_counts_and_changes_nothing(chat):
    chat.process_message(ANA, "Moro em Benguela")
    before = chat.history(ANA)
    rehearsed = chat.forget(ANA, matching="Benguela", dry_run=True)
    assert chat.history(ANA) == before
    removed = chat.forget(ANA, matching="Benguela")
    assert (rehearsed.facts, rehearsed.messages, rehearsed.rewritten) == (1, 1, removed.rewritten)


def test_a_fact_that_was_added_directly_can_be_forgotten(chat):
    fact = chat.remember(ANA, "Usa insulina glargina")
    assert chat.forget(ANA, fact_id=fact.id).facts == 1
    assert not holds(chat, "glargin")


@pytest.mark.parametrize("known_by", [{"id": "m1"}, {"sent_at": datetime(2026, 3, 1, 10, 5, tzinfo=UTC)}])
def test_a_redelivery_does_not_bring_it_back(chat, known_by):
    message = Message("Moro em Benguela", **known_by)
    chat.process_message(ANA, message)
    chat.forget(ANA, matching="Benguela")
    chat.process_message(ANA, message)
    chat.listen(ANA, message)
    assert not holds(chat, "benguel")


def test_a_repeated_import_does_not_bring_it_back(chat, tmp_path_factory):
    export = tmp_path_factory.mktemp("exports") / "chat.txt"
    export.write_text("25/01/2026, 10:05 - Ana: Moro em Benguela\n25/01/2026, 10:06 - Rui: bom dia\n", "utf-8")
    chat.import_chat(export, group="familia", names={"Ana": "ana", "Rui": "rui"})
    assert chat.forget(ANA_IN_GROUP, matching="Benguela").facts == 1
    chat.import_chat(export, group="familia", names={"Ana": "ana", "Rui": "rui"})
    assert said_by(chat, RUI_IN_GROUP) == ["bom dia"]
    assert not holds(chat, "benguel")


@pytest.mark.parametrize("arguments", [{}, {"fact_id": "f1", "matching": "x"}, {"matching": " "}, {"fact_id": 1}])
def test_bad_arguments_are_named(chat, arguments):
    with pytest.raises(InputError, match=r"fact_id|matching"):
        chat.forget(ANA, **arguments)


@pytest.mark.parametrize(
    ("said", "asked"), [("A minha irmã mora no Porto", "onde eu moro"), ("tenho um cão chamado Bobi", "o meu gato")]
)
def test_words_about_something_else_remove_nothing(chat, said, asked):
    chat.process_message(ANA, said)
    assert not chat.forget(ANA, matching=asked)
