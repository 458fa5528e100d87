import random
import re

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from akira import Conversation, InputError, IsolationError, Message, Quote
from akira.testing import tool_call
from tests.support.channel import attached

ANA = Conversation(user="ana")
THREAD = {"configurable": {"thread_id": "t"}}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (Conversation(user="ana_b"), Conversation(user="ana-b")),
        (Conversation(user="2449"), Conversation(user="24491")),
        (Conversation(user="Ana"), Conversation(user="ana")),
        (Conversation(user="a:b"), Conversation(user="a", group="b")),
        (Conversation(user="b", hub="a"), Conversation(user="a", hub="b")),
        (Conversation(user="x"), Conversation(user="y", group="x")),
    ],
)
def test_ids_that_look_alike_are_separate_conversations(chat, model, one, other):
    chat.process_message(one, "Fala sobre o imbondeiro")
    chat.process_message(other, "e quanto mede?")
    assert one.id != other.id
    assert "imbondeiro" not in model.prompt


@pytest.mark.parametrize(
    "intruder",
    [{"user": "rui", "group": "g"}, {"user": "ana"}, {"user": "ana", "group": "g", "hub": "h"}, {}],
    ids=["another member", "the same user with no group", "another hub", "no user"],
)
def test_a_thread_refuses_any_other_conversation_and_shows_nothing(chat, model, intruder):
    owner = {"user": "ana", "group": "g"}
    chat.graph.invoke({"messages": "o plano do grupo", **owner}, THREAD)
    before, shown = chat.graph.get_state(THREAD), []

    with pytest.raises(IsolationError):
        shown.extend(chat.graph.stream({"messages": "intrusão", **intruder}, THREAD, stream_mode="values"))

    assert shown == []
    assert chat.graph.get_state(THREAD) == before
    assert len(chat.conversations(hub="default") + chat.conversations(hub="h")) == 1
    chat.graph.invoke({"messages": "continuando", **owner}, THREAD)
    assert "intrusão" not in model.prompt


def test_the_checkpoint_itself_refuses_where_the_database_no_longer_knows_the_thread(open_chat, model):
    chat = open_chat(checkpointer=InMemorySaver())
    chat.graph.invoke({"messages": "só meu", "user": "ana"}, THREAD)
    chat.erase_user("ana", hub="default")
    with pytest.raises(IsolationError):
        chat.graph.invoke({"messages": "olá", "user": "rui"}, THREAD)
    assert chat.history(Conversation(user="rui")) == []


def test_taking_someones_thread_id_first_neither_locks_them_out_nor_shows_their_chat(chat, model):
    anas = {"configurable": {"thread_id": ANA.id}}
    chat.graph.invoke({"messages": "cheguei primeiro", "user": "rui"}, anas)
    chat.process_message(ANA, "olá")
    assert "primeiro" not in model.prompt
    with pytest.raises(IsolationError):
        chat.graph.invoke({"messages": "e agora?", "user": "rui"}, anas)


def test_a_command_cannot_rewrite_the_state(chat):
    chat.graph.invoke({"messages": "olá", "user": "ana"}, THREAD)
    with pytest.raises(InputError, match="only resume"):
        chat.graph.invoke(Command(update={"binding": {"user": "rui"}}, goto="recall"), THREAD)


def test_the_graph_does_not_run_without_its_guard(chat):
    with pytest.raises(IsolationError, match="guard"):
        chat.graph.builder.compile().invoke({"messages": "olá", "user": "ana"})


def test_members_share_a_transcript_unless_the_group_is_per_member(chat, model):
    ana, rui = Conversation(user="ana", group="g"), Conversation(user="rui", group="g")
    chat.process_message(ana, Message(text="o jantar é na Ilha", name="Ana", id="m1"))
    chat.process_message(rui, "onde é o jantar?")
    assert '"Ana": "o jantar é na Ilha"' in model.prompt

    chat.configure(hub="default", group="g", group_memory="per_member")
    chat.process_message(rui, Message(text="onde é o jantar?", quote=Quote(message_id="m1")))
    assert "Ilha" not in model.prompt
    assert {message.author for message in chat.history(rui)} == {"rui", None}


def test_another_members_id_never_replays_their_answer(chat):
    chat.process_message(Conversation(user="ana", group="g"), Message(text="olá", id="m1"))
    with pytest.raises(InputError, match=r"^id:"):
        chat.process_message(Conversation(user="rui", group="g"), Message(text="olá", id="m1"))


SAYINGS = ["Fala sobre {}", "moro em {}", "gosto de {}", "o que disseste de {}?", "lembra-te que a chave está em {}"]
# Two lines for the card, and a message that is shown by passages.
SAYINGS += ["Me chama de {}", "Sou alérgica a {}", "A tarde foi longa e sem novidades. " * 20 + "A chave ficou em {}."]
PROBES = ["e quanto custa?", "onde moro?", "de que gosto?", "de que falámos hoje?", "onde está a chave?"]


@pytest.mark.parametrize("mode", ["shared", "per_member"])
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))])
def test_no_text_reaches_a_prompt_outside_its_room(open_chat, model, clock, mode, seed):
    """Every message has a word of its own. The bot looks up anybody's, and repeats those that it is shown."""
    dice, home, crossed, cards, looked_up = random.Random(seed), {}, 0, 0, set()
    settings = {"group_memory": mode, "verbatim_size": 3, "window_size": 6, "digest_every": 3}
    chat = open_chat(**settings)
    model.answer = lambda messages: " ".join(["Ok", *sorted(set(re.findall(r"Zq\d+x", model.prompt)))[:3]])
    for step in range(120):
        who = Conversation(user=dice.choice("ab"), group=dice.choice([None, "a", "g"]), hub=dice.choice("ab"))
        audience = (who.hub, who.group, who.user if who.group is None or mode == "per_member" else None)
        word = f"Zq{step}x"
        home[word] = audience
        text = dice.choice([dice.choice(SAYINGS).format(word), dice.choice(PROBES)])
        quote = dice.choice([None, Quote(message_id=f"m{dice.randrange(step + 1)}")])
        message = Message(text=text, id=f"m{step}", name=f"Nome {word}", quote=quote)
        action = dice.choice(["turn", "turn", "prepare", "listen"])
        if action == "listen":
            chat.listen(who, message)
            continue
        lookups = [
            tool_call(
                "search_memory", queries=[dice.choice(PROBES), "chave moro gosto"], speaker=dice.choice(["", "a", "b"])
            ),
            tool_call("read_memory", message=dice.randrange(1, 12)),
            tool_call("read_memory", since="2026-01-01"),
        ]
        if action == "turn":
            model.script = lookups
            chat.process_message(who, message)
            shown, results = model.prompt, [each.text for each in model.calls[-1] if each.type == "tool"]
        else:
            prepared = chat.prepare(who, message, tools=dice.random() < 0.5)
            wanted = [call for each in lookups for call in each.tool_calls]
            results = [
                tool.invoke(call["args"]) for tool in prepared.tools for call in wanted if call["name"] == tool.name
            ]
            shown = str([prepared.messages, results])
        looked_up.update(re.findall(r"Zq\d+x", str(results)))
        seen = {found.capitalize() for found in re.findall(r"zq\d+x", shown.lower())}
        assert {home[each] for each in seen} <= {audience}
        crossed, cards = crossed + len(seen - {word}), cards + ("<card>" in shown)
        clock.advance(minutes=dice.choice([0, 1, 45]))
        if step % 40 == 39:
            chat.shutdown()
            chat = open_chat(**settings)
    assert crossed > 50, "the prompts must really hold earlier messages"
    assert cards, "and cards"
    assert len(looked_up) > 5, "and the lookups"


@pytest.mark.parametrize("mode", ["shared", "per_member"])
@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_a_reminder_or_recap_stays_in_its_room_and_an_alert_goes_only_to_its_hubs_owner(
    open_chat, model, clock, mode, seed
):
    """The model puts every word that it has been shown into each reminder and each reason."""
    dice, home, sent = random.Random(seed), {}, []
    chat = open_chat(group_memory=mode, owner="dona", handover_minutes=1)
    bots = {hub: attached(chat, sent, hub) for hub in "ab"}

    def heard():
        return " ".join(sorted(set(re.findall(r"Zq\d+x", model.prompt))))

    acts = [
        lambda _: tool_call("reminders", action="set", text=heard(), in_minutes=20),
        lambda _: tool_call("reminders", action="set", recap=True, in_minutes=50),
        lambda _: tool_call("reminders", action="change", id=f"r{dice.randrange(1, 9)}", text=heard()),
        lambda _: tool_call("hand_over", reason=heard()),
    ]
    for step in range(40):
        who = Conversation(user=dice.choice(["a", "b", "dona"]), group=dice.choice([None, "g"]), hub=dice.choice("ab"))
        audience = home[f"Zq{step}x"] = (who.hub, who.group, None if who.group and mode == "shared" else who.user)
        model.script, calls = [dice.choice(acts)], len(model.calls)
        bots[who.hub](who, f"A chave ficou em Zq{step}x")
        assert {home[each] for each in re.findall(r"Zq\d+x", " ".join(model.prompts[calls:]))} <= {audience}
        clock.advance(minutes=dice.choice([2, 15]))
        assert chat.flush(60)
    for (hub, group, user), text in sent:
        homes = {home[each] for each in re.findall(r"Zq\d+x", text)}
        if text.startswith("🔔"):
            assert (group, user, len(homes), {each[0] for each in homes}) == (None, "dona", 1, {hub})
        else:
            assert homes <= {(hub, group, None if group and mode == "shared" else user)}
    assert {text[0] for _, text in sent if "Zq" in text} >= {"⏰", "🔔", "R"}
