from datetime import timedelta

import pytest

from akira import Conversation
from tests.support.service import client_of, new_key

NUMBER, GROUP = "244900000001", "120363000000000001@g.us"
PRIVATE = Conversation(user=NUMBER)
IN_GROUP = Conversation(user=NUMBER, group=GROUP)


@pytest.fixture
def client(chat):
    return client_of(chat)


def post(client, path="/akira", **fields):
    return client.post(path, json={"usuario": "Belmira", "numero": NUMBER, "mensagem": "olá", **fields})


def said(chat, conversation):
    return [message.text for message in chat.history(conversation) if message.role == "user"]


def users(chat):
    return {each.conversation.user for each in chat.conversations(hub="default")}


@pytest.mark.parametrize("path", ["/akira", "/api/akira"])
def test_the_answer_has_four_fields_and_no_null(client, path):
    nulls = dict.fromkeys(["sender_jid", "tipo_conversa", "grupo_id", "message_id", "tipo_mensagem", "reply_metadata"])
    response = post(client, path, **nulls)
    assert response.json() == {"resposta": "Ok.", "is_reply": False, "quoted_author": "", "context_hint": ""}


def test_three_spellings_of_a_number_are_one_person(client, chat):
    spellings = [f"{NUMBER}:12@s.whatsapp.net", f"{NUMBER}@c.us", "+244 900 000 001", int(NUMBER)]
    for numero in spellings:
        post(client, numero=numero)
    assert users(chat) == {NUMBER}
    assert len(said(chat, PRIVATE)) == len(spellings)


def test_a_lid_and_a_number_with_the_same_digits_are_two_people_until_linked(client, chat, model):
    post(client, mensagem="moro em Benguela")
    post(client, sender_jid=f"{NUMBER}@lid", mensagem="onde moro?")
    assert users(chat) == {NUMBER, f"{NUMBER}@lid"}
    assert "Benguela" not in model.prompt
    assert client.post("/v1/user/link", params={"user": NUMBER}, json={"alias": f"{NUMBER}@lid"}).status_code == 204
    post(client, sender_jid=f"{NUMBER}@lid", mensagem="e agora, onde moro?")
    assert "Benguela" in model.prompt


@pytest.mark.parametrize(
    "spell",
    [
        lambda at: {"timestamp": int(at.timestamp())},
        lambda at: {"timestamp": str(int(at.timestamp() * 1000))},
        lambda at: {"timestamp": at.isoformat()},
        lambda at: {"messageTimestamp": {"low": int(at.timestamp()), "high": 0, "unsigned": True}},
    ],
)
def test_yesterdays_message_is_remembered_and_not_answered(client, chat, model, clock, spell):
    yesterday = (clock.now - timedelta(days=1)).replace(microsecond=0)
    assert post(client, mensagem="moro no Huambo", **spell(yesterday)).json()["resposta"] == ""
    assert not model.calls
    assert [message.sent_at for message in chat.history(PRIVATE)] == [yesterday]
    assert [fact.text for fact in chat.facts(PRIVATE)] == ["moro no Huambo"]


@pytest.mark.parametrize(("max_age", "answer"), [(60, ""), (600, "Ok."), (0, "Ok.")])
def test_the_age_is_the_operators_to_set(chat, clock, max_age, answer):
    sent = (clock.now - timedelta(minutes=5)).isoformat()
    assert post(client_of(chat, bridge_max_age=max_age), timestamp=sent).json()["resposta"] == answer


@pytest.mark.parametrize("timestamp", [0, "ontem", 99_999_999_999_999, "9999-12-31T23:59:59-23:00", [1]])
def test_a_time_that_cannot_be_right_counts_as_now(client, timestamp):
    assert post(client, timestamp=timestamp).json()["resposta"] == "Ok."


@pytest.mark.parametrize("path", ["/akira", "/escutar", "/reset"])
@pytest.mark.parametrize("numero", ["desconhecido", "anonimo", "", None, "1700000000@broadcast"])
def test_an_unidentified_sender_is_refused(client, chat, path, numero):
    response = post(client, path, numero=numero, tipo_conversa="pv")
    assert (response.status_code, response.json()["detail"]) == (422, "numero: the sender is not identified")
    assert not users(chat)


def test_an_unidentified_quoted_author_is_absent(client, model):
    about = {"is_reply": True, "quoted_author_name": "Desconhecido", "quoted_author_numero": "anonimo"}
    answer = post(client, mensagem_citada="vai chover amanhã", reply_metadata=about).json()
    assert (answer["is_reply"], answer["quoted_author"], answer["context_hint"]) == (True, "", "weather")
    assert "vai chover amanhã" in model.prompt
    assert not {"desconhecido", "anonimo"} & set(model.prompt.lower().replace('"', " ").split())


def test_a_quoted_member_is_named(client):
    about = {"is_reply": "true", "quoted_author_name": "Rui", "quoted_text_original": "a festa é no sábado"}
    assert post(client, reply_metadata=about).json()["quoted_author"] == "Rui"


def test_a_photo_is_stored_as_media_and_its_bytes_are_ignored(client, chat):
    photo = {"imagem": {"dados": "A" * 5_000_000, "mime_type": "image/jpeg"}}
    assert post(client, mensagem=None, tipo_mensagem="imageMessage", **photo).status_code == 200
    assert chat.history(PRIVATE)[0].kind == "image"


def test_what_is_overheard_is_answered_once_when_it_is_asked(client, chat, model):
    message = {"tipo_conversa": "grupo", "grupo_id": GROUP, "message_id": "m1"}
    assert post(client, "/api/escutar", **message).json() == {"status": "ok"}
    assert not model.calls
    assert [post(client, **message).json()["resposta"] for _ in range(2)] == ["Ok.", "Ok."]
    assert (len(model.calls), said(chat, IN_GROUP), said(chat, PRIVATE)) == (1, ["olá"], [])


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"tipo_conversa": "pv", "grupo_id": GROUP}, "tipo_conversa"),
        ({"tipo_conversa": "canal"}, "tipo_conversa"),
        ({"tipo_conversa": "grupo", "sender_jid": f"{NUMBER}@s.whatsapp.net"}, "grupo_id"),
        ({"tipo_conversa": "grupo", "numero": GROUP, "usuario": "Anônimo"}, "usuario"),
        ({"grupo_id": {"id": GROUP}}, "grupo_id"),
        ({"mensagem": " "}, "mensagem"),
    ],
)
def test_a_message_that_cannot_be_placed_is_refused(client, chat, fields, field):
    response = post(client, **fields)
    assert (response.status_code, response.json()["detail"].partition(":")[0]) == (422, field)
    assert not users(chat)


def test_an_old_bridges_sender_cannot_pass_for_anyone_by_their_name(client, chat):
    post(client, tipo_conversa="grupo", grupo_id=GROUP, mensagem="sou vegana")
    for group in (GROUP, "120363000000000002@g.us"):
        post(client, tipo_conversa="grupo", numero=group, usuario=NUMBER)
    assert len(users(chat) - {NUMBER}) == 2
    assert said(chat, IN_GROUP) == ["sou vegana", "olá"]


def test_an_old_bridges_sender_has_no_memory_commands(client, chat, model):
    old = {"tipo_conversa": "grupo", "numero": GROUP}
    post(client, **old, mensagem="moro em Malanje")
    assert post(client, **old, mensagem="o que sabes sobre mim?").json()["resposta"] == "Ok."
    post(client, **old, mensagem="esquece que moro em Malanje")
    assert post(client, "/reset", **old).status_code == 403
    assert "moro em Malanje" in said(chat, IN_GROUP)
    calls = len(model.calls)
    post(client, tipo_conversa="grupo", grupo_id=GROUP, mensagem="o que sabes sobre mim?")
    assert len(model.calls) == calls


def test_reset_clears_only_the_senders_side_of_that_room(client, chat):
    in_group = {"tipo_conversa": "grupo", "grupo_id": GROUP}
    post(client)
    post(client, **in_group)
    post(client, **in_group, numero="244900000002", mensagem="bom dia")
    assert post(client, "/reset", **in_group).status_code == 200
    assert (said(chat, IN_GROUP), said(chat, PRIVATE)) == (["bom dia"], ["olá"])


def test_a_reset_that_names_no_room_needs_the_operators_leave(client, chat):
    post(client)
    assert post(client, "/reset").status_code == 422
    assert said(chat, PRIVATE) == ["olá"]
    assert post(client_of(chat, bridge_bare_reset=True), "/reset").status_code == 200
    assert said(chat, PRIVATE) == []


@pytest.mark.parametrize("path", ["/akira", "/api/akira", "//akira"])
def test_the_key_may_be_part_of_the_base_url(client, chat, path):
    assert post(client, f"/{new_key(chat, 'loja')}{path}").status_code == 200
    assert said(chat, Conversation(user=NUMBER, hub="loja")) == ["olá"]


def test_over_the_rate_a_bridge_gets_503_and_listening_has_its_own_limit(chat):
    client = client_of(chat, rate_limit=1, listen_rate_limit=3)
    assert [post(client).status_code for _ in range(2)] == [200, 503]
    assert [post(client, "/escutar").status_code for _ in range(4)] == [200, 200, 200, 503]


def test_a_failed_model_gives_a_5xx_and_the_retry_is_answered(open_chat, model):
    chat = open_chat(model_retries=0)
    client, model.script = client_of(chat), [RuntimeError("down")]
    assert [post(client, message_id="m1").status_code for _ in range(2)] == [502, 200]
    assert said(chat, PRIVATE) == ["olá"]


@pytest.mark.parametrize("path", ["/akira", "/escutar"])
@pytest.mark.parametrize(
    "fields",
    [
        {"tipo_mensagem": "reactionMessage"},
        {"tipo_mensagem": "pollCreationMessageV3"},
        {"tipo_mensagem": "reação"},
        {"grupo_id": "status@broadcast"},
        {"sender_jid": "status@broadcast"},
        {"numero": "1203630@newsletter", "tipo_conversa": "pv"},
    ],
)
def test_what_is_not_talk_is_acknowledged_and_dropped(client, chat, path, fields):
    response = post(client, path, **fields)
    assert (response.status_code, response.json().get("resposta", ""), users(chat)) == (200, "", set())


@pytest.mark.parametrize("path", ["/akira", "/escutar"])
@pytest.mark.parametrize("known", [False, True])
def test_a_sender_who_comes_with_a_lid_and_a_number_is_one_person(client, chat, path, known):
    before = [post(client, mensagem="antes") and "antes"] if known else []
    post(client, path, sender_jid="8800112233:4@lid", mensagem="com os dois")
    post(client, numero="8800112233@lid", mensagem="só o lid")
    assert said(chat, PRIVATE) == [*before, "com os dois", "só o lid"]


@pytest.mark.parametrize(
    "fields", [{"numero": "8800112233"}, {"numero": "120363000000000001", "tipo_conversa": "grupo"}]
)
def test_neither_a_lids_own_digits_nor_a_group_is_taken_for_the_senders_number(client, chat, fields):
    post(client, sender_jid="8800112233@lid", **fields)
    assert chat.conversations(hub="default", user=fields["numero"]) == []
