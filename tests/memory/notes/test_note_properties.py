"""Random talk and removals, with a model that copies words from all that it is shown and cites as little as it can."""

import json
import random
import re
from itertools import product

import pytest

from akira import Conversation, Message
from akira.memory.notes import log
from tests.support.models import Scripted
from tests.support.privacy import stored_bytes

STEPS = 70
SYLLABLES = ["ba", "ko", "zu", "mi", "fe", "lo", "du", "xi"]
WORD = re.compile(r"q(?:[a-z]{2}){3}rk")
CONVERSATIONS = [
    Conversation(user="ana"),
    Conversation(user="ana", group="g"),
    Conversation(user="rui", group="g"),
    Conversation(user="ana", group="g", hub="other"),
]


class Leaky:
    def __init__(self, seed):
        self.dice, self.condensed = random.Random(seed), 0
        self.model = Scripted(answer=self.answer)

    def answer(self, messages):
        request = messages[1].text
        seen = WORD.findall(request) or ["nothing"]
        lines = [
            {
                "kind": self.dice.choice(["event", "change", "detail"]),
                "text": f"The parcel of {own} came with {self.dice.choice(seen)}.",
                "sources": [int(number)],
                "words": self.dice.choice(seen),
                "replaces": self.dice.choice([0, 0, 0, 1]),
            }
            for number, own in re.findall(rf"^(\d+) .*?({WORD.pattern})", request, re.MULTILINE)
        ]
        if "dated log" in messages[0].text:
            self.condensed += 1
            return json.dumps({"lines": lines[:2]})
        return json.dumps({"notes": lines, "summary": f"The parcel came with {self.dice.choice(seen)}."})


@pytest.mark.parametrize(
    ("seed", "mode"),
    [
        (0, "shared"),
        *(
            pytest.param(n, mode, marks=pytest.mark.slow)
            for n, mode in enumerate(["per_member", "shared", "per_member"], 1)
        ),
    ],
)
def test_notes_never_leave_their_audience_or_outlive_their_words(open_chat, model, clock, monkeypatch, seed, mode):
    monkeypatch.setattr(log, "OUTGROWN", 150)
    monkeypatch.setattr(log, "RECENT_LENGTH", 0)
    dice, writer = random.Random(seed), Leaky(seed)
    settings = {"enrich_listened": True, "summary_every": 1000, "verbatim_size": 2, "window_size": 4}
    chat = open_chat(summary_model=writer.model, group_memory=mode, **settings)
    words = (f"q{''.join(parts)}rk" for parts in product(SYLLABLES, repeat=3))
    home, live, gone, noted = {}, {}, set(), set()

    def audience(who):
        return who.hub, who.group, who.user if who.group is None or mode == "per_member" else None

    def compose(who, message_id):
        word = next(words)
        home[word], live[message_id] = audience(who), (who, word)
        return f"the parcel of {word} came to the depot"

    def remove_one():
        message_id = dice.choice(sorted(live))
        who, word = live.pop(message_id)
        gone.add(word)
        match dice.choice(["edit", "edit", "delete", "delete", "forget", "forget", "erase"]):
            case "edit":
                chat.edit_message(who, message_id, compose(who, message_id))
            case "delete":
                chat.delete_message(who, message_id)
            case "forget":
                chat.forget(who, matching=word)
            case _:
                chat.erase_user(who.user, hub=who.hub)
                theirs = [key for key, (other, _) in live.items() if (other.user, other.hub) == (who.user, who.hub)]
                gone.update(live.pop(key)[1] for key in theirs)

    for step in range(STEPS):
        who = dice.choice(CONVERSATIONS)
        clock.advance(minutes=dice.choice([0, 0, 45]))
        if step % 7 < 6:
            chat.listen(who, Message(compose(who, f"m{step}"), id=f"m{step}"))
            continue
        chat.flush()
        remove_one()
        for each in CONVERSATIONS:
            found = chat.notes(each)
            noted |= {note.id for note in found}
            shown = [found, chat.episodes(each), chat.recall(each, "parcel", kinds=["note"])]
            shown.append(chat.prepare(each, "which parcel came?").messages)
            seen = set(WORD.findall(str(shown)))
            assert not seen & gone
            assert {home[word] for word in seen} <= {audience(each)}
        chat.flush()
        stored = stored_bytes(chat)
        assert [word for word in gone if word.encode() in stored] == []
    assert all(len({home[word] for word in WORD.findall(prompt)}) <= 1 for prompt in writer.model.prompts)
    assert len(noted) > 20
    assert writer.condensed
