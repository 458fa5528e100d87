"""The memory tools, as a model meets them."""

import re
from datetime import date

import pytest

from akira import Conversation, InputError, Message
from akira.memory.lookups import results
from akira.memory.recall import matching
from akira.testing import tool_call
from tests.support.privacy import stored_bytes
from tests.support.prompts import bury

ANA, RUI, EVA = (Conversation(user=user, group="g") for user in ("ana", "rui", "eva"))
NAMES = {"ana": "Ana Costa", "rui": "Rui Neto", "eva": "Ana Lopes"}


@pytest.fixture
def say(chat, clock):
    def said(who, text, *, days=0, **fields):
        clock.advance(days=days, minutes=1)
        chat.listen(who, Message(text, name=NAMES.get(who.user), **fields))

    return said


def tools(chat, who=RUI, text="bom dia"):
    """One turn's tools. A greeting recalls nothing, and the latest messages are filler."""
    bury(chat, who)
    search, read, _ = chat.prepare(who, text, tools=True).tools
    return lambda *queries, **more: search.invoke({"queries": list(queries), **more}), lambda **given: read.invoke(
        given
    )


def test_a_search_gives_whole_exchanges_under_full_names_and_dates(chat, say):
    say(ANA, "quem fica com a chave do armazém?")
    say(EVA, "eu")
    say(RUI, "o canalizador cobrou 80 euros", days=3)
    say(ANA, "hoje há sardinhas", days=3)
    search, _ = tools(chat)
    assert search("chave", "canalizador").splitlines() == [
        "2026-03-06 (sex) #1",
        '"Ana Costa": "quem fica com a chave do armazém?"',
        '"Ana Lopes": "eu"',
        "2026-03-09 (seg) #3",
        '"Rui Neto": "o canalizador cobrou 80 euros"',
    ]


def test_it_says_when_nothing_matches_and_repeats_nothing(chat, say):
    say(ANA, "o canalizador cobrou 80 euros")
    say(ANA, "hoje há sardinhas", days=3)
    search, _ = tools(chat, text="quanto cobrou o canalizador? e o eletricista?")
    assert search("canalizador") == results.NOTHING_NEW
    assert search("eletricista") == f'{results.NOTHING}\nNo message has these words: "eletricista"'


def test_an_old_value_comes_with_its_correction_in_a_search_and_in_a_reading(chat, say):
    say(ANA, "O jantar de finalistas é no Kintal às 20h")
    say(RUI, "hoje há sardinhas", days=2)
    say(ANA, "Afinal enganei-me, no Kintal é às 21h", days=2)
    assert "21h" in tools(chat)[0]("finalistas", until="2026-03-06")
    assert "21h" in tools(chat)[1](until="2026-03-06")


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize(
    ("filters", "paid"),
    [
        ({}, {"10", "20", "30"}),
        ({"speaker": "ana"}, {"10"}),
        ({"speaker": "Ana"}, {"10", "30"}),
        ({"speaker": "Ana Lopes"}, {"30"}),
        ({"since": "2026-03-08", "until": "2026-03-08"}, {"20"}),
        ({"since": "2026-03-07T00:00:00", "speaker": "", "until": None}, {"20", "30"}),
    ],
)
def test_filters_leave_out_all_other_messages(chat, say, monkeypatch, filters, paid, is_large):
    if is_large:
        monkeypatch.setattr(matching, "PAGES_READ", 0)
    for who, amount, days in [(ANA, 10, 0), (RUI, 20, 2), (EVA, 30, 2)]:
        say(who, f"paguei {amount} euros de quota", days=days)
    assert set(re.findall(r"(\d+) euros", tools(chat)[0]("quota", **filters))) == paid


def test_recall_takes_the_same_filters(chat, say):
    say(ANA, "paguei a quota de março")
    say(RUI, "paguei a quota de abril", days=30)
    found = (
        chat.recall(EVA, "quota", speaker="Rui", kinds=["message"]),
        chat.recall(EVA, "quota", until=date(2026, 3, 6), kinds=["message"]),
    )
    assert [{item.author for item in items} for items in found] == [{"Rui Neto"}, {"Ana Costa"}]
    with pytest.raises(InputError, match=r"^speaker: nobody"):
        chat.recall(EVA, "quota", speaker="Zacarias")


def test_a_search_covers_facts_and_knowledge(chat, tmp_path):
    chat.remember(RUI, "O meu cacifo é o 417")
    (tmp_path / "shop.yaml").write_text("entities:\n  - name: Kitaba\n    price: 900 Kz\n")
    chat.load_knowledge(tmp_path / "shop.yaml")
    found = tools(chat)[0]("cacifo", "kitaba")
    assert ("417" in found, "900 Kz" in found) == (True, True)


def test_each_result_and_the_turn_are_bounded_and_more_is_announced(chat, say):
    for number in range(250):
        say(ANA, f"a encomenda {number} de farinha chegou ao armazém, e foi conferida saco por saco", days=1)
    search, _ = tools(chat)
    found = [search("encomenda") for _ in range(5)]
    assert all(each.endswith(results.MORE) and len(each.encode()) <= 5300 for each in found[:3])
    assert found[3:] == [results.USED_UP] * 2
    numbers = re.findall(r"encomenda (\d+)", "".join(found))
    assert len(numbers) == len(set(numbers)) > 100


def test_a_period_is_read_page_by_page_with_nothing_lost_or_repeated(chat, say):
    say(ANA, "antes do período")
    for number in range(90):
        say(ANA, f"linha {number} do relatório sobre a farinha e o fermento desta semana", days=number == 0)
    say(ANA, "depois do período", days=1)
    _, read = tools(chat)
    first, second = (read(since="2026-03-07", until="2026-03-07", page=page) for page in (1, 2))
    assert (first.endswith("more on page 2."), "more on page" in second) == (True, False)
    assert re.findall(r"linha (\d+)", first + second) == [str(number) for number in range(90)]
    assert "período" not in first + second


def test_the_rest_of_a_long_message_is_read_by_its_number(chat, say):
    clauses = [f"A cláusula {number} trata de outro assunto do condomínio." for number in range(150)]
    say(ANA, " ".join(["Segue o regulamento.", *clauses]))
    say(RUI, "recebido e lido")
    search, read = tools(chat)
    assert re.search(r"#1\n.*\[…\]", search("regulamento"))
    _, read = tools(chat)
    pages = [read(message="#1", page=page) for page in (1, 2, 3)]
    assert all(clause in "".join(pages) for clause in clauses)
    assert "recebido e lido" in pages[-1]


def test_a_result_is_not_redacted_again(chat, model, say):
    say(ANA, "marcaram para dia 19, já tenho a senha")
    say(ANA, "marcaram outra vez", days=2)
    bury(chat, RUI)
    model.script = [tool_call("search_memory", queries=["marcaram"])]
    chat.process_message(RUI, "bom dia")
    assert re.findall(r"(?m)^2026-03-0\d", model.calls[-1][-1].text) == ["2026-03-06", "2026-03-08"]


@pytest.mark.parametrize(
    ("tool", "arguments", "told"),
    [
        ("search_memory", {}, "queries: Field required"),
        ("search_memory", {"queries": list("abcdef")}, "at most 5"),
        ("search_memory", {"queries": ["cofre"], "since": "ontem"}, "since: Input should be a valid date"),
        ("search_memory", {"queries": ["cofre"], "since": "2026-03-02", "until": "2026-03-01"}, "not be after until"),
        ("search_memory", {"queries": ["cofre"], "speaker": "Zacarias"}, 'one of: "Ana Costa"'),
        ("search_memory", {"queries": ["cofre"], "user": "eva"}, "user: Extra inputs"),
        ("read_memory", {}, "either message, or since"),
        ("read_memory", {"message": 99}, "none with that number"),
        ("read_memory", {"message": 1, "page": 7}, "ends before it"),
    ],
)
def test_bad_arguments_go_back_to_the_model(chat, model, say, tool, arguments, told):
    say(ANA, "o cofre fica na despensa")
    model.script = [tool_call(tool, **arguments), "Não consegui."]
    assert chat.process_message(RUI, "bom dia").text == "Não consegui."
    assert (model.calls[-1][-1].status, told in model.calls[-1][-1].text) == ("error", True)


def test_with_per_member_nothing_tells_of_another_member(chat, say):
    chat.configure(hub="default", group="g", group_memory="per_member")
    say(ANA, "o cofre fica na despensa")
    search, read = tools(chat)
    assert search("cofre") == f'{results.NOTHING}\nNo message has these words: "cofre"'
    assert "Costa" not in search("cofre", speaker="Ana")
    assert "none with that number" in read(message=1)
    assert "despensa" not in read(since="2026-01-01")


def test_what_a_model_searched_for_goes_with_any_removal(chat, model, say):
    say(ANA, "o cofre fica em Quibaxe", id="m1")
    model.script = [tool_call("search_memory", queries=["Quibaxe Xangongo"])]
    chat.process_message(RUI, "bom dia")
    assert b"xangongo" in stored_bytes(chat)
    chat.delete_message(ANA, "m1")
    assert b"quibaxe" not in stored_bytes(chat)
