"""Random mixes of turns, halves, background passes, imports, edits and removals, checked against a plain dict."""

import json
import os
import random
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import count, product

import pytest
from langchain_core.messages import AIMessage
from pydantic import Field

from akira import Conversation, Message, Quote
from akira.testing import FakeModel, tool_call
from tests.support.channel import attached
from tests.support.privacy import Parrot, import_lines, said_by, stored_bytes

STEPS = 60
CONVERSATIONS = [
    Conversation(user=user, group=group) for user, group in product(["ana", "rui", "eva"], [None, "g1", "g2"])
]
SYLLABLES = ["ba", "ko", "zu", "mi", "fe", "lo", "du", "xi"]
TEMPLATES = ["Gosto de {}", "e o {} chegou? pesa 22 kg", "Responde sempre em tópicos e sem emojis, como o {}"]
TEMPLATES += ["A tarde foi longa e sem novidades. " * 14 + "No fim veio o {}."]  # shown by passages
UNRELATED = "A encomenda chegou, e custa 22 euros. Responde à tarde, a teu gosto."
"""It shares words and a number with the templates, in other uses."""
WORD = re.compile(r"Q[a-z]+rk")


class Gossip(FakeModel):
    """Searches for and then repeats every word that its prompt holds. With a `hold`, it waits before it answers."""

    hold: tuple | None = None
    acts: list = Field(default_factory=list)
    """Each makes a tool call of the words that the model has heard."""

    def _next(self, messages):
        super()._next(messages)
        if messages[-1].type != "tool" and self.acts:
            return self.acts.pop()(gossip(self.prompt))
        if messages[-1].type != "tool":
            search = tool_call("search_memory", queries=["gosto", "chegou", *WORD.findall(self.prompt)[:3]])
            return AIMessage("", tool_calls=search.tool_calls + tool_call("read_memory", since="2020-01-01").tool_calls)
        if self.hold:
            (entered, released), self.hold = self.hold, None
            entered.set()
            assert released.wait(60)
        return AIMessage(gossip(self.prompt))


def gossip(prompt):
    return f"Ouvi dizer: {', '.join(sorted(set(WORD.findall(prompt))))}."


class Scribe(Parrot):
    """A background model that puts every word of its request into whatever it writes, cited or not."""

    def _call(self, messages, *args, **kwargs):
        super()._call(messages)
        request = messages[1].text
        heard = list(dict.fromkeys(WORD.findall(request)))
        said = re.findall(r'(?m)^(\d+) (?!bot:)[^:]*: "(.*Q[a-z]+rk.*)"$', request)
        notes = [{"kind": "detail", "text": text, "sources": [int(n)], "words": " ".join(heard)} for n, text in said]
        topic = heard[-1] if heard else "novidades"
        return json.dumps({"notes": notes, "summary": " ".join(heard), "topic": topic, "known": heard, "lines": []})


def room_of(conversation):
    return conversation.group or conversation.user


class World:
    """Each message holds one word of its own, and may give a fact or a line of the card."""

    def __init__(self, open_chat, model, clock, rng):
        self.open_chat, self.model, self.clock, self.rng = open_chat, model, clock, rng
        self.halves = []  # (conversation, the reply that its prompt led to, reply_to)
        self.exports = []  # (group, line)
        self.chat, self.sent = open_chat(), []
        self.on_channel = attached(self.chat, self.sent)
        self.words = (f"Q{''.join(parts)}rk" for parts in product(SYLLABLES, repeat=3))
        self.ids = map(str, count())
        self.live = {}  # id: (conversation, word, text)
        self.gone = []
        self.noted = False
        self.replies = {}  # (conversation, id): text

    def compose(self):
        word = next(self.words)
        return word, self.rng.choice(TEMPLATES).format(word)

    def pick(self):
        return self.rng.choice(sorted(self.live))

    def remove(self, doomed):
        for message_id, said in list(self.live.items()):
            if doomed(message_id, said[0]):
                self.gone.append((message_id, *self.live.pop(message_id)))

    def say(self):
        conversation, (word, text), message_id = self.rng.choice(CONVERSATIONS), self.compose(), next(self.ids)
        nearby = [each for each, (other, *_) in self.live.items() if room_of(other) == room_of(conversation)]
        quoted = self.rng.choice([None, *nearby[-1:]])
        quote = quoted and self.rng.choice([Quote(message_id=quoted), Quote(text=f"> {self.live[quoted][2]}")])
        deliver = self.rng.choice([self.chat.process_message, self.chat.listen])
        deliver(conversation, Message(text, id=message_id, quote=quote))
        self.live[message_id] = conversation, word, text

    def prepare(self):
        conversation, (word, text), message_id = self.rng.choice(CONVERSATIONS), self.compose(), next(self.ids)
        prompt = self.chat.prepare(conversation, Message(text, id=message_id)).messages
        self.live[message_id] = conversation, word, text
        self.halves.append((conversation, gossip(" ".join(each.text for each in prompt)), message_id))

    def ask_on_a_channel(self, act):
        conversation, (word, text), message_id = self.rng.choice(CONVERSATIONS), self.compose(), next(self.ids)
        self.model.acts = [act]
        self.on_channel(conversation, Message(text, id=message_id))
        self.model.acts, self.live[message_id] = [], (conversation, word, text)

    def ask_for_a_reminder(self):
        when = self.rng.choice([{"in_minutes": 30}, {"in_minutes": 90}, {"in_minutes": 60, "repeat": "daily"}])
        self.ask_on_a_channel(lambda heard: tool_call("reminders", action="set", text=heard, **when))

    def ask_for_a_person(self):
        self.ask_on_a_channel(lambda heard: tool_call("hand_over", reason=heard))

    def record_reply(self):
        if self.halves:
            conversation, text, reply_to = self.halves.pop(0)
            reply = self.chat.record_reply(conversation, text, reply_to=reply_to)
            self.chat.mark_sent(conversation, reply.message_id, f"sent-{reply_to}")

    def remove_during_a_turn(self):
        """The turn is that of an onlooker in the room of the message that goes."""
        message_id = self.pick()
        conversation = self.live[message_id][0]
        asker = conversation.model_copy(update={"user": "zeca"}) if conversation.group else conversation
        self.model.hold = entered, released = threading.Event(), threading.Event()
        with ThreadPoolExecutor() as pool:
            turn = pool.submit(self.chat.process_message, asker, "há novidades?")
            try:
                assert entered.wait(60)
                self.rng.choice([self.edit, self.delete, self.erase_user])(message_id)
            finally:
                released.set()
            turn.result()

    def talk_of_something_else(self):
        conversation = self.live[self.pick()][0]
        self.chat.prepare(conversation, "e a loja?")
        self.chat.record_reply(conversation, UNRELATED)

    def import_a_line(self):
        conversation, (word, text) = self.rng.choice([each for each in CONVERSATIONS if each.group]), self.compose()
        self.clock.advance(minutes=2)
        line = f"{self.clock.now - timedelta(minutes=1):%d/%m/%Y %H:%M} - {conversation.user.title()}: {text}"
        import_lines(self.chat, [line], conversation.group, timezone="UTC")
        [message_id] = [each.id for each in self.chat.history(conversation, limit=1000) if each.text == text]
        self.live[message_id] = conversation, word, text
        self.exports.append((conversation.group, line, word))

    def import_again(self):
        gone = {word for _, _, word, _ in self.gone}
        for group, line, word in self.exports[-3:]:
            zone = self.rng.choice(["UTC", "America/Sao_Paulo"]) if word in gone else "UTC"
            import_lines(self.chat, [line], group, timezone=zone)

    def say_off_the_record(self):
        conversation, (word, text), message_id = self.rng.choice(CONVERSATIONS), self.compose(), next(self.ids)
        text = f"não guardes isto: {text}"
        assert word in self.chat.process_message(conversation, Message(text, id=message_id)).text
        self.gone.append((message_id, conversation, word, text))

    def forget_by_number(self):
        conversation = self.live[self.pick()][0]
        listing = self.chat.process_message(conversation, "o que sabes sobre mim?").text
        if own := re.findall(r"(?m)^(\d+)\. (?!Eu disse).*?(Q[a-z]+rk)", listing):
            number, word = self.rng.choice(own)
            self.chat.process_message(conversation, f"esquece {number}")
            self.remove(lambda each, _: self.live[each][1] == word)

    def run_background(self):
        for conversation in self.rng.sample(CONVERSATIONS, 4):
            self.chat.end_session(conversation)
        self.chat.flush()
        self.noted |= any(map(self.chat.notes, CONVERSATIONS))

    def edit(self, message_id=None):
        message_id = message_id or self.pick()
        conversation, (word, text) = self.live[message_id][0], self.compose()
        self.chat.edit_message(conversation, message_id, text)
        self.remove(lambda each, _: each == message_id)
        self.live[message_id] = conversation, word, text

    def delete(self, message_id=None):
        message_id = message_id or self.pick()
        self.chat.delete_message(self.live[message_id][0], message_id)
        self.remove(lambda each, _: each == message_id)

    def forget(self):
        message_id = self.pick()
        conversation, word, _ = self.live[message_id]
        if self.rng.random() < 0.5:
            self.chat.forget(conversation, matching=word)
        else:
            for text in (f"esquece o que eu disse sobre {word}", "sim"):
                self.chat.process_message(conversation, text)
        self.remove(lambda each, _: each == message_id)

    def forget_everything(self):
        conversation = self.rng.choice(CONVERSATIONS)
        for text in ("esquece tudo", "sim"):
            self.chat.process_message(conversation, text)
        self.remove(lambda _, other: other == conversation)

    def erase_user(self, message_id=None):
        user = self.live[message_id or self.pick()][0].user
        self.chat.erase_user(user, hub="default")
        self.remove(lambda _, other: other.user == user)

    def erase_group(self):
        self.chat.erase_room(hub="default", group="g1")
        self.remove(lambda _, other: other.group == "g1")

    def redeliver(self):
        if self.gone:
            message_id, conversation, _, text = self.rng.choice(self.gone)
            if message_id not in self.live:
                self.chat.process_message(conversation, Message(text, id=message_id))

    def restart(self):
        self.chat.shutdown()
        self.chat = self.open_chat()
        self.on_channel = attached(self.chat, self.sent)

    def check(self):
        stored = stored_bytes(self.chat)
        assert [word for _, _, word, _ in self.gone if word.lower().encode() in stored] == []
        self.check_replies()

    def check_replies(self):
        """A reply that stays loses only words that were removed."""
        before, gone = self.replies, {word for _, _, word, _ in self.gone}
        history = ((who, each) for who in CONVERSATIONS for each in self.chat.history(who, limit=1000))
        self.replies = {(who, each.id): each.text for who, each in history if each.role == "assistant"}
        for key in before.keys() & self.replies.keys():
            old, new = before[key], self.replies[key]
            assert set(WORD.findall(new)) == set(WORD.findall(old)) - gone
            # What is left of a removed item in a listing may go later, and a set phrase shares a word with a template.
            assert new == old or (gone & set(WORD.findall(old))) or "[…]" in old or old.startswith("Já chamei")

    def check_the_rest(self):
        for conversation in CONVERSATIONS:
            own = {text: word for other, word, text in self.live.values() if other == conversation}
            assert {text for text in said_by(self.chat, conversation, conversation.user) if "Q" in text} == set(own)
            facts = {fact.text for fact in self.chat.facts(conversation)}
            assert facts >= {text for text in own if "Gosto" in text}
            assert all(any(fact in text for text in own) for fact in facts)
            assert {line.text for line in self.chat.card(conversation) if line.author == conversation.user} <= set(own)
            for text, word in list(own.items())[-1:]:
                assert text in [item.text for item in self.chat.recall(conversation, word)]


WEIGHTS = {
    World.say: 10,
    World.talk_of_something_else: 4,
    World.prepare: 4,
    World.record_reply: 3,
    World.ask_for_a_reminder: 5,
    World.ask_for_a_person: 3,
    World.remove_during_a_turn: 3,
    World.import_a_line: 3,
    World.import_again: 2,
    World.say_off_the_record: 1,
    World.forget_by_number: 2,
    World.run_background: 4,
    World.edit: 3,
    World.delete: 2,
    World.forget: 3,
    World.forget_everything: 1,
    World.erase_user: 1,
    World.erase_group: 0.5,
    World.redeliver: 2,
    World.restart: 1,
}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("AKIRA_TEST_SEEDS", "3"))))
def test_nothing_removed_returns_and_nothing_else_is_lost(open_chat, clock, seed):
    rng, model, scribe = random.Random(seed), Gossip(), Scribe()
    settings = {"group_memory": "per_member" if seed % 3 == 2 else "shared", "verbatim_size": 3, "digest_every": 3}
    settings["owner"] = "dona"
    world = World(lambda: open_chat(model=model, summary_model=scribe, **settings), model, clock, rng)
    for step in rng.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
        sent_before = len(world.sent)
        clock.advance(minutes=rng.choice([0, 1, 35]))
        removed_before, prompts_before = [word for _, _, word, _ in world.gone], len(model.calls)
        assert world.on_channel.flush(60)
        (step if world.live else World.say)(world)
        assert not any(word in prompt for word in removed_before for prompt in model.prompts[prompts_before:])
        assert not any(word in text for word in removed_before for _, text in world.sent[sent_before:])
        world.check()
    while world.halves:
        world.record_reply()
    for step in (World.say, World.say, World.run_background) * 2:
        step(world)
    world.check()
    world.check_the_rest()
    assert world.gone
    assert world.noted
    assert {"⏰", "🔔"} <= {text[0] for _, text in world.sent if WORD.search(text)}
    assert any(WORD.search(call[-1].text + call[-2].text) for call in model.calls if call[-1].type == "tool")
