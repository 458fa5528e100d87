"""Random mixes of saying, editing, forgetting, erasing and restarting, checked against a plain dict."""

import random
from itertools import count, product

import pytest

from akira import Conversation, Message, Quote
from tests.support.privacy import said_by, stored_bytes

STEPS = 50
CONVERSATIONS = [
    Conversation(user=user, group=group) for user, group in product(["ana", "rui", "eva"], [None, "g1", "g2"])
]
SYLLABLES = ["ba", "ko", "zu", "mi", "fe", "lo", "du", "xi"]


def room_of(conversation):
    return conversation.group or conversation.user


class World:
    """Each message holds one word of its own, and half of them give a fact."""

    def __init__(self, open_chat, rng):
        self.open_chat, self.rng = open_chat, rng
        self.chat = open_chat()
        self.words = (f"Q{''.join(parts)}rk" for parts in product(SYLLABLES, repeat=3))
        self.ids = map(str, count())
        self.live = {}  # id: (conversation, word, text)
        self.gone = []

    def compose(self):
        word = next(self.words)
        return word, self.rng.choice(["Gosto de {}", "e o {} chegou?"]).format(word)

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

    def edit(self):
        message_id = self.pick()
        conversation, (word, text) = self.live[message_id][0], self.compose()
        self.chat.edit_message(conversation, message_id, text)
        self.remove(lambda each, _: each == message_id)
        self.live[message_id] = conversation, word, text

    def delete(self):
        message_id = self.pick()
        self.chat.delete_message(self.live[message_id][0], message_id)
        self.remove(lambda each, _: each == message_id)

    def forget(self):
        message_id = self.pick()
        conversation, word, _ = self.live[message_id]
        if self.rng.random() < 0.5:
            self.chat.forget(conversation, matching=word)
        else:
            self.chat.process_message(conversation, f"esquece o que eu disse sobre {word}")
        self.remove(lambda each, _: each == message_id)

    def forget_everything(self):
        conversation = self.rng.choice(CONVERSATIONS)
        for text in ("esquece tudo", "sim"):
            self.chat.process_message(conversation, text)
        self.remove(lambda _, other: other == conversation)

    def erase_user(self):
        user = self.rng.choice(CONVERSATIONS).user
        self.chat.erase_user(user, hub="default")
        self.remove(lambda _, other: other.user == user)

    def erase_group(self):
        self.chat.erase_room(hub="default", group="g1")
        self.remove(lambda _, other: other.group == "g1")

    def redeliver(self):
        if self.gone:
            message_id, conversation, _, text = self.rng.choice(self.gone)
            self.chat.process_message(conversation, Message(text, id=message_id))

    def restart(self):
        self.chat.shutdown()
        self.chat = self.open_chat()

    def check(self):
        stored = stored_bytes(self.chat)
        assert [word for _, _, word, _ in self.gone if word.lower().encode() in stored] == []
        for conversation in CONVERSATIONS:
            own = {text: word for other, word, text in self.live.values() if other == conversation}
            assert {text for text in said_by(self.chat, conversation, conversation.user) if "Q" in text} == set(own)
            assert {fact.text for fact in self.chat.facts(conversation)} == {text for text in own if "Gosto" in text}
            for text, word in list(own.items())[-1:]:
                assert text in [item.text for item in self.chat.recall(conversation, word)]


WEIGHTS = {
    World.say: 14,
    World.edit: 3,
    World.delete: 2,
    World.forget: 3,
    World.forget_everything: 1,
    World.erase_user: 1,
    World.erase_group: 0.5,
    World.redeliver: 2,
    World.restart: 1,
}


@pytest.mark.parametrize("seed", range(3))
def test_nothing_removed_returns_and_nothing_else_is_lost(open_chat, parrot, clock, seed):
    rng = random.Random(seed)
    group_memory = "per_member" if seed % 3 == 2 else "shared"
    world = World(lambda: open_chat(model=parrot, group_memory=group_memory, verbatim_size=3, digest_every=3), rng)
    for step in rng.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
        clock.advance(minutes=rng.choice([0, 1, 45]))
        removed_before, prompts_before = [word for _, _, word, _ in world.gone], len(parrot.prompts)
        (step if world.live else World.say)(world)
        assert not any(word in prompt for word in removed_before for prompt in parrot.prompts[prompts_before:])
        if step is not World.say:
            world.check()
    world.chat.flush()
    world.check()
    assert world.gone
