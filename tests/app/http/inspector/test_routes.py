import re

import pytest

from akira import Conversation, Message, Quote
from akira.storage import traces
from akira.testing import tool_call
from tests.support.processes import ROOT
from tests.support.prompts import bury
from tests.support.service import client_of, new_key

ANA = Conversation(user="ana")
ANA_AT_HOME, RUI_AT_HOME = Conversation(user="ana", group="casa"), Conversation(user="rui", group="casa")


@pytest.fixture
def chat(open_chat):
    """Only the message that is answered is shown verbatim, so anything else has to be recalled."""
    return open_chat(verbatim_size=1)


@pytest.fixture
def client(chat):
    return client_of(chat)


def query(conversation, **more):
    return {**conversation.model_dump(exclude_none=True), **more}


def why(client, conversation, reply):
    return client.get("/inspection/recalled", params=query(conversation, reply=reply.message_id)).json()


def of_kind(explanation, kind):
    return [item for item in explanation["items"] if item["kind"] == kind]


def grounds(item):
    return {reason["ground"]: reason["detail"] for reason in item["reasons"]}


def test_each_kind_of_memory_is_shown_with_its_score_and_reason(chat, client, clock, model):
    chat.load_knowledge([{"name": "Clínica Sagrada", "bairro": "Maianga"}])
    chat.remember(ANA, "sou enfermeira")
    chat.listen(ANA, "a consulta de cardiologia ficou marcada para abril")
    clock.advance(days=1)
    asked = {
        "fact": ("qual é a minha profissão?", "sou enfermeira", {"tag": "work"}),
        "message": ("quando é a consulta de cardiologia?", "marcada para abril", {"words": "consulta, cardiologia"}),
        "knowledge": ("onde fica a Clínica Sagrada?", "Maianga", {"words": "Clínica, Sagrada"}),
        "episode": ("do que falámos ontem?", "cardiologia", {"date": "ontem"}),
    }
    for kind, (question, text, reasons) in asked.items():
        item = of_kind(why(client, ANA, chat.process_message(ANA, question)), kind)[0]
        assert text in item["text"]
        assert text in model.prompt
        assert 0 < item["score"] <= 1
        assert reasons.items() <= grounds(item).items()


def test_a_follow_up_is_explained_by_its_topic_and_its_quote(chat, client):
    chat.listen(ANA, Message("o tratamento da anemia falciforme é a hidroxiureia", id="old"))
    first = chat.process_message(ANA, "fala sobre anemia falciforme")
    explanation = why(client, ANA, chat.process_message(ANA, "tratamento?"))
    [item] = [item for item in explanation["items"] if item["id"] == "old"]
    assert grounds(item) == {"words": "tratamento", "topic": "anemia, falciforme"}

    reply = chat.process_message(ANA, Message("qual?", quote=Quote(message_id=first.message_id)))
    assert why(client, ANA, reply)["quoted"] == first.text


def test_recalled_text_follows_an_edit_and_a_removal(chat, client):
    chat.listen(ANA, Message("a chave da garagem está no vaso azul", id="m1"))
    reply = chat.process_message(ANA, "onde está a chave da garagem?")
    chat.edit_message(ANA, "m1", "a chave da garagem está na gaveta")
    [item] = of_kind(why(client, ANA, reply), "message")
    assert item["text"] == "a chave da garagem está na gaveta"

    chat.delete_message(ANA, "m1")
    [gone] = of_kind(why(client, ANA, reply), "message")
    assert (gone["removed"], gone["id"], gone["text"], gone["score"]) == (True, None, None, item["score"])


def test_forgotten_fact_and_unloaded_knowledge_show_as_removed(chat, client):
    chat.load_knowledge([{"name": "Unitel", "tipo": "cliente"}])
    fact = chat.remember(ANA, "sou enfermeira")
    reply = chat.process_message(ANA, "a minha profissão interessa à Unitel?")
    chat.forget(ANA, fact_id=fact.id)
    chat.load_knowledge([{"name": "Outra"}], replace=True)
    items = why(client, ANA, reply)["items"]
    assert {(item["kind"], item["removed"]) for item in items} == {("fact", True), ("knowledge", True)}


def test_another_members_items_are_hidden_once_the_group_is_per_member(chat, client):
    chat.listen(RUI_AT_HOME, Message("moro no Lobito", name="Rui"))
    chat.listen(RUI_AT_HOME, Message("a reunião do condomínio passou para terça", name="Rui"))
    replies = [chat.process_message(ANA_AT_HOME, text) for text in ("onde mora o Rui?", "e a reunião do condomínio?")]
    assert grounds(of_kind(why(client, RUI_AT_HOME, replies[0]), "fact")[0])["speaker"] == "Rui"
    assert "terça" in str(why(client, ANA_AT_HOME, replies[1]))

    chat.configure(hub="default", group="casa", group_memory="per_member")
    assert not re.search("Lobito|terça", str([why(client, ANA_AT_HOME, reply) for reply in replies]))
    assert why(client, RUI_AT_HOME, replies[0])["detail"].startswith("reply:")


def test_a_reply_of_another_room_or_a_users_message_is_refused(chat, client):
    reply = chat.process_message(ANA, Message("olá", id="m1"))
    for conversation, id in [(ANA_AT_HOME, reply.message_id), (ANA, "m1"), (ANA, "\x00")]:
        response = client.get("/inspection/recalled", params=query(conversation, reply=id))
        assert response.is_client_error
        assert response.json()["detail"].startswith("reply:")


def test_a_reply_with_no_trace_says_why_it_has_none(chat, client):
    chat.remember(ANA, "sou enfermeira")
    replies = [chat.record_reply(ANA, "Bom dia!"), chat.process_message(ANA, "o que sabes sobre mim?")]
    replies += [chat.process_message(ANA, "obrigada")]
    assert [why(client, ANA, reply)["basis"] for reply in replies] == ["unprompted", "command", "model"]

    for _ in range(traces.KEPT + 1):
        chat.prepare(ANA, "qual é a minha profissão?")
        replies.append(chat.record_reply(ANA, "Ok."))
    assert why(client, ANA, replies[-traces.KEPT - 1])["basis"] == "expired"
    assert of_kind(why(client, ANA, replies[-traces.KEPT]), "fact")


def test_facts_come_with_the_versions_that_they_replaced(chat, client):
    for text in ("moro em Luanda", "moro no Lobito", "sou vegana", "moro no Porto", "já não sou vegana"):
        chat.listen(ANA, text)
    histories = client.get("/inspection/facts", params=query(ANA)).json()
    lines = [
        (each["fact"]["text"], each["fact"]["status"], [old["text"] for old in each["earlier"]]) for each in histories
    ]
    assert lines == [
        ("moro no Porto", "active", ["moro no Lobito", "moro em Luanda"]),
        ("sou vegana", "superseded", []),
    ]


@pytest.mark.parametrize("path", ["/inspection/recalled", "/inspection/facts"])
def test_data_needs_the_key_of_its_own_hub(chat, path):
    theirs = Conversation(user="ana", hub="theirs")
    chat.remember(theirs, "sou enfermeira")
    reply = chat.process_message(theirs, "qual é a minha profissão?")
    params = {"user": "ana", **({"reply": reply.message_id} if "recalled" in path else {})}
    owner, stranger = client_of(chat, new_key(chat, "theirs")), client_of(chat, new_key(chat, "ours"))

    assert "enfermeira" in owner.get(path, params=params).text
    assert "enfermeira" not in stranger.get(path, params=params).text
    assert stranger.get(path, params={**params, "hub": "theirs"}).status_code == 403
    assert client_of(chat).get(path, params={**params, "hub": "theirs"}).status_code == 401


def test_page_and_its_files_need_no_key_and_name_no_other_site(chat, client):
    new_key(chat, "default")
    names = [file.name for file in (ROOT / "app/http/inspector/static").iterdir()]
    for path in ["/inspector", *(f"/inspector/static/{name}" for name in names)]:
        response = client.get(path)
        assert response.status_code == 200
        assert response.headers["Content-Security-Policy"].startswith("default-src 'none';")
        assert "unsafe" not in response.headers["Content-Security-Policy"]
        assert "://" not in response.text


def test_address_with_a_slash_leads_to_the_page(client):
    assert client.get("/inspector/").url.path == "/inspector"


@pytest.mark.parametrize("name", ["missing.js", "..%2Froutes.py", "%00.js"])
def test_no_other_file_is_served(client, name):
    assert client.get(f"/inspector/static/{name}").status_code == 404


def test_rooms_and_people_are_listed_and_found_past_any_offset(chat, client):
    chat.listen(ANA, Message("olá", name="Conceição"))
    chat.listen(ANA_AT_HOME, "olá")
    chat.listen(RUI_AT_HOME, "olá")
    chat.listen(Conversation(user="ana", hub="other"), "olá")
    chat.link_user("+244 923 000 111", "ana", hub="default")

    def rows(**params):
        found = client.get("/inspection/rooms", params=params).json()["rows"]
        return [(row["group"], row["user"], row["members"]) for row in found]

    assert rows() == [("casa", None, 2), (None, "ana", None)]
    assert rows(group="casa") == [("casa", "rui", None), ("casa", "ana", None)]
    assert rows(find="CONCEICAO") == [(None, "ana", None)]
    assert rows(find="923000") == [("casa", "ana", None), (None, "ana", None)]
    assert rows(find="%") == rows(offset=5000) == []


def test_search_goes_on_from_where_it_stopped_and_keeps_to_what_the_member_reads(chat, client):
    for n in range(35):
        chat.listen(RUI_AT_HOME, Message(f"pão {n}", id=f"m{n}"))
    chat.listen(ANA_AT_HOME, Message("o meu pão", id="hers"))

    def get(path, **more):
        return client.get(f"/inspection/{path}", params=query(ANA_AT_HOME, **more)).json()

    first = get("search", find="pao")
    rest = get("search", find="pao", before=first["stopped_at"])
    assert [line["id"] for line in first["lines"] + rest["lines"]] == ["hers", *(f"m{n}" for n in range(34, -1, -1))]
    assert get("messages", at="2020-01-01T00:00Z")["target"] == "m0"

    chat.configure(hub="default", group="casa", group_memory="per_member")
    for found in (get("search", find="pao"), get("messages", at="2020-01-01T00:00Z"), get("messages", around="hers")):
        assert [line["id"] for line in found["lines"]] == ["hers"]
    assert get("messages", around="m3")["detail"].startswith("around:")


@pytest.mark.parametrize("path", ["rooms", "identity", "messages", "search", "suggestions", "facts"])
def test_key_of_one_conversation_or_another_hub_opens_no_data_route(chat, path):
    chat.listen(ANA, "olá")
    for key in (new_key(chat, "default", "ana"), new_key(chat, "other")):
        assert client_of(chat, key).get(f"/inspection/{path}", params=query(ANA, find="olá")).status_code == 403


def test_a_reply_lists_its_lookups_and_they_follow_a_removal(chat, model, client):
    chat.listen(ANA, Message("o cofre fica na despensa", id="m1"))
    bury(chat, ANA)
    model.script = [tool_call("search_memory", queries=["cofre"])]
    reply = chat.process_message(ANA, "bom dia")
    [lookup] = why(client, ANA, reply)["lookups"]
    assert (lookup["arguments"], lookup["items"][0]["id"]) == ({"queries": ["cofre"]}, "m1")
    chat.delete_message(ANA, "m1")
    [lookup] = why(client, ANA, reply)["lookups"]
    assert (lookup["arguments"], lookup["items"][0]["removed"]) == (None, True)
