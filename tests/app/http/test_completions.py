"""The real `openai` client against a real server on loopback."""

import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import httpx2
import openai
import pytest
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk

from akira import Conversation
from akira.testing import FakeModel
from tests.support.models import Gate
from tests.support.privacy import holds
from tests.support.service import listening, new_key

pytestmark = pytest.mark.slow

ANA = Conversation(user="ana")
TITLE = "### Task:\nGenerate a concise title.\n### Chat History:\nUSER: a minha senha é Girassol#88"


@pytest.fixture
def url(chat):
    with listening(chat) as url:
        yield f"{url}/v1"


@pytest.fixture
def client(url):
    with openai.OpenAI(base_url=url, api_key="unused") as client:
        yield client


def talk(*texts):
    return [{"role": "assistant" if n % 2 else "user", "content": text} for n, text in enumerate(texts)]


def ask(client, *texts, **options):
    return client.chat.completions.create(**{"model": "akira", "messages": talk(*texts), "user": "ana", **options})


def stored(chat, who=ANA):
    return [message.text for message in chat.history(who)]


def test_a_new_chat_has_the_memory_of_the_last_and_resent_history_is_stored_once(client, chat, model):
    usage = {"input_tokens": 9, "output_tokens": 2, "total_tokens": 11}
    model.script = ["Anotado.", "De nada.", AIMessage("No Lobito.", usage_metadata=usage)]
    ask(client, "moro no Lobito")
    ask(client, "moro no Lobito", "Anotado.", [{"type": "text", "text": "obrigada"}], temperature=0, store=False)
    answer = ask(client, "onde moro?")
    assert type(answer).model_validate(answer.to_dict())
    assert (answer.choices[0].message.content, answer.choices[0].finish_reason) == ("No Lobito.", "stop")
    assert (answer.usage.prompt_tokens, answer.usage.total_tokens) == (9, 11)
    assert "Lobito" in model.prompt
    assert stored(chat) == ["moro no Lobito", "Anotado.", "obrigada", "De nada.", "onde moro?", "No Lobito."]


def test_a_stream_has_the_pieces_an_ending_and_the_usage(client, chat, model):
    usage = {"input_tokens": 9, "output_tokens": 2, "total_tokens": 11}
    model.answer = AIMessage("um dois", usage_metadata=usage, response_metadata={"finish_reason": "length"})
    *chunks, last = ask(client, "conta", stream=True, stream_options={"include_usage": True})
    assert [(each.choices[0].delta.content, each.choices[0].finish_reason) for each in chunks] == [
        ("um", None),
        (" dois", None),
        (None, "length"),
    ]
    assert (chunks[0].choices[0].delta.role, last.choices, last.usage.total_tokens) == ("assistant", [], 11)
    assert stored(chat) == ["conta", "um dois"]


def test_a_failure_in_mid_stream_is_an_error_to_the_client(open_chat):
    class Breaking(FakeModel):
        def _stream(self, *arguments, **options):
            yield ChatGenerationChunk(message=AIMessageChunk("um"))
            raise RuntimeError("down")

    with listening(open_chat(model=Breaking())) as url, pytest.raises(openai.APIError) as caught:
        list(ask(openai.OpenAI(base_url=f"{url}/v1", api_key="unused"), "conta", stream=True))
    assert caught.value.code == "model_error"


def test_system_messages_hold_for_their_turn_only(client, chat, model):
    told = [{"role": "system", "content": "Speak in verse."}, {"role": "developer", "content": "Be brief."}]
    ask(client, messages=[*told, *talk("olá")])
    assert "Speak in verse.\n\nBe brief." in model.prompt
    ask(client, "e agora?")
    assert "verse" not in model.prompt + str(stored(chat))


@pytest.mark.parametrize(
    ("naming", "who"),
    [
        ({"safety_identifier": "rui"}, Conversation("rui")),
        ({"user": {"id": "rui", "name": "Rui"}}, Conversation("rui")),
        ({"user": "ana", "extra_headers": {"X-OpenWebUI-User-Id": "rui"}}, Conversation("rui")),
        ({"extra_headers": {"X-Akira-User": "+55", "X-Akira-Group": "fam%C3%ADlia"}}, Conversation("+55", "família")),
    ],
)
def test_the_person_comes_from_the_body_or_a_header(client, chat, naming, who):
    ask(client, "olá", **{"user": openai.omit, **naming})
    assert [each.conversation for each in chat.conversations(hub="default")] == [who]


@pytest.mark.parametrize("headers", [{}, {"X-Akira-User": "{{USER_ID}}"}, {"X-OpenWebUI-User-Jwt": "a.b.c"}])
def test_with_no_person_the_request_is_refused(client, chat, headers):
    with pytest.raises(openai.BadRequestError, match="safety_identifier"):
        ask(client, "olá", user="", extra_headers=headers)
    assert chat.conversations(hub="default") == []


def test_a_bound_key_is_the_person_and_can_name_no_other(client, chat, model):
    chat.listen(ANA, "moro no Lobito")
    rui = client.with_options(api_key=new_key(chat, "default", "rui"))
    ask(rui, "onde moro?", user=openai.omit, extra_headers={"X-OpenWebUI-User-Name": "Rui%20Sim%C3%B5es"})
    assert chat.history(Conversation("rui"))[0].name == "Rui Simões"
    assert "Lobito" not in model.prompt
    headers = [{"X-Akira-User": "ana"}, {"X-OpenWebUI-User-Id": "ana"}, {"X-Akira-Group": "g"}]
    for naming in [{"user": "ana"}, {"safety_identifier": "ana"}, *({"extra_headers": each} for each in headers)]:
        with pytest.raises(openai.PermissionDeniedError):
            ask(rui, "onde moro?", **{"user": openai.omit, **naming})
    with pytest.raises(openai.AuthenticationError) as caught:
        client.models.list()
    assert caught.value.type == "authentication_error"


def test_the_clients_retry_after_a_failure_is_the_same_turn(client, chat, model):
    model.script = [RuntimeError("down")]
    ask(client, messages=[*talk("um"), *talk("dois")])
    assert stored(chat) == ["um", "dois", "Ok."]


@pytest.mark.parametrize("stream", [False, True])
def test_the_clients_retry_after_a_lost_answer_is_the_same_turn(client, chat, model, clock, stream):
    class LosesTheFirstAnswer(httpx2.HTTPTransport):
        def handle_request(self, request):
            response = super().handle_request(request)
            if request.headers["x-stainless-retry-count"] == "0":
                response.read()
                clock.advance(minutes=5)
                raise httpx2.ReadError("lost")
            return response

    unlucky = client.with_options(http_client=httpx2.Client(transport=LosesTheFirstAnswer()))
    answer = ask(unlucky, messages=[*talk("um"), *talk("dois")], stream=stream)
    assert (next(iter(answer)).choices[0].delta if stream else answer.choices[0].message).content == "Ok."
    assert (stored(chat), len(model.calls)) == (["um", "dois", "Ok."], 1)


def test_a_retry_that_overtakes_its_request_is_the_same_turn(client, chat, model):
    model.answer = gate = Gate()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(ask, client, "olá")
        assert gate.reached.wait(30)
        second = pool.submit(ask, client, "olá", extra_headers={"x-stainless-retry-count": "1"})
        gate.release.set()
    assert first.result().choices == second.result().choices
    assert stored(chat) == ["olá", "Ok."]


def test_saying_the_same_again_is_a_new_turn_but_the_same_history_or_id_is_not(client, chat):
    for _ in range(2):
        ask(client, "sim")
    for _ in range(2):
        ask(client, "sim", "Ok.", "e agora?")
    for _ in range(2):
        ask(client, "adeus", extra_headers={"X-Akira-Message-Id": "m1"})
    assert stored(chat)[::2] == ["sim", "sim", "e agora?", "adeus"]


def test_a_client_that_counts_no_retries_is_judged_by_the_time(url, chat, clock):
    for seconds in (0, 2, 60):
        clock.advance(seconds=seconds)
        httpx.post(f"{url}/chat/completions", json={"model": "akira", "user": "ana", "messages": talk("sim")})
    assert stored(chat)[::2] == ["sim", "sim"]


@pytest.mark.parametrize("marked", [False, True])
def test_a_request_for_a_title_is_answered_and_meets_no_memory(client, chat, model, marked):
    chat.listen(ANA, "moro no Lobito")
    model.answer = json.dumps({"title": "Senhas"})
    if marked:
        chunks = ask(client, TITLE[10:], stream=True, extra_headers={"X-Akira-Task": "title_generation"})
        assert next(iter(chunks)).choices[0].delta.content == model.answer
    else:
        assert ask(client, TITLE).choices[0].message.content == model.answer
    assert ("concise title" in model.prompt, "Girassol" in model.prompt, "Lobito" in model.prompt) == (
        True,
        False,
        False,
    )
    assert stored(chat) == ["moro no Lobito"]


def test_what_is_not_supported_says_so_and_stores_nothing(client, chat):
    photo = [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}]
    for name, value in [
        ("tools", [{"type": "function", "function": {"name": "f"}}]),
        ("n", 2),
        ("response_format", {"type": "json_object"}),
        ("logprobs", True),
        ("modalities", ["text", "audio"]),
        ("messages", talk(photo)),
        ("messages", talk("olá", "Ol")),
        ("messages", [{"role": "tool", "tool_call_id": "1", "content": "7"}]),
    ]:
        with pytest.raises(openai.BadRequestError, match="not supported") as caught:
            ask(client, "olá", **{name: value})
        assert (caught.value.param, caught.value.type) == (name, "invalid_request_error")
    for bad in ([], talk(" "), talk("a" * 70_000), [{"role": "king"}]):
        with pytest.raises(openai.BadRequestError, match="messages"):
            ask(client, messages=bad)
    with pytest.raises(openai.NotFoundError, match="/v1/chat/completions"):
        client.responses.create(model="akira", input="olá")
    assert chat.conversations(hub="default") == []


def test_the_models_are_akira_and_those_that_the_operator_allows(open_chat, mistral):
    with listening(open_chat(allowed_models=["mistral:large"])) as url:
        client = openai.OpenAI(base_url=f"{url}/v1", api_key="unused")
        assert [each.id for each in client.models.list()] == ["akira", "mistral:large"]
        assert client.models.retrieve("akira").object == "model"
        assert ask(client, "olá", model="mistral:large").model == "mistral:large"
        with pytest.raises(openai.NotFoundError, match="akira or mistral:large"):
            ask(client, "olá", model="gpt-4o")
    assert [request["model"] for request in mistral.requests] == ["large"]


@pytest.mark.parametrize("chat_id", ["temporary:a1", "local:a1"])
def test_a_temporary_chat_keeps_its_thread_and_is_not_remembered(client, chat, model, chat_id):
    ask(client, "moro no Lobito", "Anotado.", "e a Restinga?", extra_headers={"X-OpenWebUI-Chat-Id": chat_id})
    assert ["Lobito" in model.prompt, "Restinga" in model.prompt] == [True, True]
    assert not any(holds(chat, word) for word in ("lobito", "restinga"))


CHAT = {"extra_headers": {"X-OpenWebUI-Chat-Id": "c1"}}


def answer_to(client, *texts, **options):
    return ask(client, *texts, **options).choices[0].message.content


@pytest.mark.parametrize("options", [CHAT, {}])
def test_regenerating_replaces_the_answer_and_an_edit_replaces_the_message(client, chat, model, options):
    model.script = ["Olá.", "Um.", "Dois.", "Três."]
    ask(client, "olá", **options)
    ask(client, "olá", "Olá.", "Moro em Luanda", **options)
    assert answer_to(client, "olá", "Olá.", "Moro em Luanda", **options) == "Dois."
    assert stored(chat) == ["olá", "Olá.", "Moro em Luanda", "Dois."]
    ask(client, "olá", "Olá.", "Moro no Lobito", **options)
    assert stored(chat) == ["olá", "Olá.", "Moro no Lobito", "Três."]
    assert not holds(chat, "Luanda")


def test_chats_without_ids_that_open_alike_edit_nothing_of_each_other(client, chat):
    ask(client, "olá")
    ask(client, "olá")
    ask(client, "olá", "Ok.", "Moro em Luanda")
    ask(client, "olá", "Ok.", "Sou dentista")
    assert {"Moro em Luanda", "Sou dentista"} <= set(stored(chat))


def test_regenerating_an_old_turn_revives_nothing(client, chat, clock):
    said = []
    for text in ("olá", "Moro em Luanda", "Mudei-me para o Lobito", "Tenho endometriose"):
        said += [text, answer_to(client, *said, text)]
    chat.forget(ANA, matching="endometriose")
    clock.advance(days=3)
    assert answer_to(client, *said[:3]) == answer_to(client, *said[:7]) == "Ok."
    assert [fact.text for fact in chat.facts(ANA)] == ["Mudei-me para o Lobito"]
    assert not holds(chat, "endometriose")


def test_a_declared_retry_never_gets_an_earlier_messages_answer(client, model, clock):
    model.script = ["Feito.", "Cancelo?", "Cancelado.", "De novo."]
    retry = {"extra_headers": {"x-stainless-retry-count": "1"}}
    ask(client, "sim")
    ask(client, "cancela")
    assert answer_to(client, "sim", **retry) == "Cancelado."
    clock.advance(days=1)
    assert answer_to(client, "sim", **retry) == "De novo."


def test_each_chat_has_its_own_subject(client, model):
    ask(client, "Fala-me da malária", **CHAT)
    ask(client, "Fala-me da ferrugem", extra_headers={"X-Akira-Thread": "c2"})
    ask(client, "Fala-me da malária", "Ok.", "e o tratamento?", **CHAT)
    assert "e o tratamento? (malária)" in model.prompt


def test_an_attachment_reaches_the_model_and_not_memory(client, chat, model):
    template = '### Task:\nRespond.\n<context>\n<source id="1">My name is Horace. I am a dentist.</source>\n</context>'
    ask(client, f"{template}\nresume isto")
    assert "Horace" in model.prompt
    assert stored(chat) == ["resume isto", "Ok."]
    assert not holds(chat, "Horace")


def test_librechats_request_for_a_title_is_not_talk(client, chat):
    ask(client, "Provide a concise, 5-word-or-less title for the conversation, using title case.", stream=True)
    assert stored(chat) == []


def test_a_refused_picture_does_not_spoil_the_rest_of_its_chat(client, chat):
    picture = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]}
    client.chat.completions.create(model="akira", user="ana", messages=[picture, *talk("e agora?")])
    assert stored(chat) == ["e agora?", "Ok."]
