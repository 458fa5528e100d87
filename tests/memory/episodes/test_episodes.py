import random
from datetime import timedelta

import pytest

from akira import Conversation, InputError, Message

ANA = Conversation(user="ana")
PRINTER = [
    "A impressora Epson não imprime desde a atualização",
    "já reinstalei o driver da impressora",
    "funcionou, obrigada!",
]


def talk(chat, clock, texts, conversation=ANA):
    for text in texts:
        chat.process_message(conversation, text)
        clock.advance(minutes=1)


def found(chat, query, conversation=ANA):
    return chat.recall(conversation, query, kinds=["episode"])


def spans(chat, conversation=ANA):
    return [(episode.started_at, episode.ended_at) for episode in chat.episodes(conversation)]


def test_silence_closes_an_episode_with_no_further_message(chat, clock, model):
    model.answer = "Reinicia o spooler de impressão."
    start = clock.now
    talk(chat, clock, PRINTER)
    [before] = chat.episodes(ANA)
    clock.advance(minutes=31)
    chat.flush()
    [episode] = chat.episodes(ANA)
    assert (before.closed, episode.closed, before.summary) == (False, True, episode.summary)
    assert start <= episode.started_at < episode.ended_at < start + timedelta(minutes=3)
    assert (episode.participants, episode.outcome, episode.tags[0]) == (("ana",), "resolved", "impressora")
    assert PRINTER[0] in episode.summary
    assert "spooler" in episode.summary


def test_end_session_parts_episodes_at_once(chat, clock):
    talk(chat, clock, ["o router caiu"])
    chat.end_session(ANA)
    talk(chat, clock, ["receita de calulu", "com peixe seco"])
    first, second = chat.episodes(ANA)
    assert (first.closed, second.closed) == (True, False)
    assert ("router" in first.summary, "router" in second.summary) == (True, False)


@pytest.mark.parametrize(
    ("last", "outcome"),
    [
        ("that worked, thanks", "resolved"),
        ("não funcionou, obrigado na mesma", "unresolved"),
        ("combinado, sexta às 10", "decided"),
        ("alguém sabe?", "unanswered"),
        ("é um modelo antigo", "discussed"),
    ],
)
def test_the_outcome_follows_the_last_words(chat, last, outcome):
    chat.listen(ANA, "o portão não funciona")
    chat.listen(ANA, last)
    assert chat.episodes(ANA)[0].outcome == outcome


def test_episodes_are_the_same_in_any_order_of_arrival(chat, clock):
    start = clock.now - timedelta(days=3)
    times = [start + timedelta(minutes=minutes) for minutes in (0, 20, 45, 70, 200, 230, 261, 900)]
    expected = [(times[0], times[3]), (times[4], times[5]), (times[6], times[6]), (times[7], times[7])]
    for seed in range(8):
        user = Conversation(user=f"u{seed}")
        for at in random.Random(seed).sample(times, len(times)):
            chat.listen(user, Message("assunto do dia", sent_at=at))
        assert spans(chat, user) == expected


def test_deleting_a_message_takes_it_out_and_may_part_or_end_an_episode(chat, clock):
    for number, text in enumerate(["o router caiu", "o código é Zebrafish", "comprei outro router"]):
        chat.listen(ANA, Message(text, id=str(number)))
        clock.advance(minutes=20)
    clock.advance(hours=1)
    chat.flush()
    assert found(chat, "Zebrafish")
    chat.delete_message(ANA, "1")
    assert [episode.summary for episode in chat.episodes(ANA)] == ["o router caiu", "comprei outro router"]
    assert found(chat, "Zebrafish") == []
    chat.delete_message(ANA, "0")
    assert len(chat.episodes(ANA)) == 1


def test_a_new_problem_finds_the_episode_like_it(chat, clock):
    for texts in (PRINTER, ["qual a melhor receita de muamba?"], ["o carro não pega de manhã"], ["olá"], ["bom dia"]):
        talk(chat, clock, texts)
        clock.advance(days=1)
    chat.flush()
    [item] = found(chat, "a impressora deixou de imprimir outra vez")
    assert PRINTER[0] in item.text
    assert item.text.endswith("(resolvido)")
    assert found(chat, "quem ganhou o campeonato de basquetebol?") == []


@pytest.mark.parametrize(
    ("question", "subject"),
    [
        ("De que falámos ontem?", "muamba"),
        ("sobre o que a gente conversou ontem", "muamba"),
        ("what did we talk about last week?", "Epson"),
        ("o que discutimos hoje?", "passaporte"),
    ],
)
def test_a_question_about_a_date_finds_its_episodes_even_if_open(chat, clock, question, subject):
    clock.advance(days=-7)
    talk(chat, clock, PRINTER)
    clock.advance(days=6)
    talk(chat, clock, ["qual a melhor receita de muamba?"])
    clock.advance(days=1)
    talk(chat, clock, ["como renovo o passaporte?"])
    [item] = found(chat, question)
    assert subject in item.text
    assert item.score > 0.9


def test_yesterdays_talk_answers_with_no_model(open_chat, clock):
    chat = open_chat(model="none")
    talk(chat, clock, PRINTER)
    clock.advance(days=1)
    assert "Epson" in chat.process_message(ANA, "De que falámos ontem?").text


@pytest.mark.parametrize(("mode", "participants"), [("shared", ("ana", "rui")), ("per_member", ("rui",))])
def test_a_groups_episodes_follow_the_audience_rule(open_chat, clock, mode, participants):
    chat = open_chat(group_memory=mode)
    ana, rui = Conversation(user="ana", group="g"), Conversation(user="rui", group="g")
    chat.listen(ANA, "segredo sobre a herança")
    chat.listen(ana, "vendo bicicleta usada")
    chat.listen(rui, "procuro canalizador")
    clock.advance(days=1)
    chat.flush()
    [episode] = chat.episodes(rui)
    assert episode.participants == participants
    assert bool(found(chat, "bicicleta usada", rui)) == ("bicicleta" in episode.summary) == (mode == "shared")
    assert found(chat, "herança", rui) == found(chat, "herança", ana) == []


def test_the_list_is_limited_to_the_latest(chat, clock):
    for text in ("alfa", "bravo", "charlie"):
        chat.listen(ANA, text)
        clock.advance(hours=1)
    assert [episode.summary for episode in chat.episodes(ANA, limit=2)] == ["bravo", "charlie"]
    assert chat.episodes(Conversation(user="nobody")) == []
    with pytest.raises(InputError, match=r"^limit"):
        chat.episodes(ANA, limit=-1)
