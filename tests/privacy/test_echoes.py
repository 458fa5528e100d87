"""A reply loses what it took from a removed message, and nothing else."""

import gc

import pytest

from akira import Conversation, Message
from akira.privacy import removal

ANA = Conversation(user="ana")
ANA_IN_GROUP, RUI_IN_GROUP = (Conversation(user=user, group="familia") for user in ("ana", "rui"))


def answer(chat, parrot, reply, who=ANA, text="e agora?"):
    parrot.script = reply
    return chat.process_message(who, text).message_id


def text_of(chat, message_id, who=ANA):
    return next(each.text for each in chat.history(who, limit=1000) if each.id == message_id)


@pytest.mark.parametrize(
    ("said", "reply", "left"),
    [
        ("ask Tobias about it", "Tobias will know.", "[…] will know."),
        ("we met Rose there", "Ask Rose for a rose.", "Ask […] for a rose."),
        ("ring 923456781 after six", "Ring +244 923 456 781.", "Ring +[…]."),
        ("o carro é o LD-45-67-AB", "A matrícula ld4567ab ficou.", "A matrícula […] ficou."),
        ("paguei 48.750,00 ontem", "Foram 48750 ao todo.", "Foram […] ao todo."),
        ("he weighs 22kg by now", "At 22 kg, yes.", "At […], yes."),
        (
            "the spare key is under the blue pot",
            "Look under the blue pot for the key.",
            "Look under the […] for the key.",
        ),
        ("write to sam.hill@mail.com please", "Sent to sam.hill@mail.com.", "Sent to […]."),
        ("he weighs 22kg by now", "New pads are £22 fitted.", None),
        ("she wants to come along", "They came in this morning.", None),
        ("a reunião do banco passou para sexta", "Senta-te no banco do jardim.", None),
        ("it was on Friday, in 2019", "We close on Friday, as we have since 2019.", None),
    ],
)
@pytest.mark.parametrize("latest_read", [500, 0], ids=["at once", "by a worker"])
def test_a_later_reply_loses_names_values_and_phrases(chat, parrot, monkeypatch, said, reply, left, latest_read):
    monkeypatch.setattr(removal, "LATEST_READ", latest_read)
    answer(chat, parrot, "Ok.", text=Message(said, id="m1"))
    later = answer(chat, parrot, reply)
    before = chat.history(ANA)

    rehearsed = chat.delete_message(ANA, "m1", dry_run=True)
    assert (chat.history(ANA), rehearsed.message_ids) == (before, ("m1",))
    chat.delete_message(ANA, "m1")
    chat.flush()

    assert text_of(chat, later) == (left or reply)
    assert rehearsed.rewritten_ids == ((later,) if left else ())


def test_a_member_cannot_blank_an_answer_by_repeating_it(chat, parrot):
    chat.listen(RUI_IN_GROUP, "cheguei cedo à festa")
    hers = answer(chat, parrot, plan := "Moro na Maianga, e a reserva é da Quitéria", ANA_IN_GROUP)
    for text in (plan, "esquece tudo", "sim"):
        answer(chat, parrot, "Ok.", RUI_IN_GROUP, text)
    assert text_of(chat, hers, ANA_IN_GROUP) == plan


def test_a_reply_whose_prompt_lacked_the_message_stays(open_chat, parrot):
    chat = open_chat(model=parrot, group_memory="per_member")
    answer(chat, parrot, "Ok.", RUI_IN_GROUP, Message("fomos ao Zanzibar", id="m1"))
    his, hers = (answer(chat, parrot, "Sugiro o Zanzibar.", who) for who in (RUI_IN_GROUP, ANA_IN_GROUP))
    assert chat.delete_message(RUI_IN_GROUP, "m1").rewritten_ids == (his,)
    assert text_of(chat, hers, ANA_IN_GROUP) == "Sugiro o Zanzibar."


def test_what_the_persona_or_the_knowledge_has_stays(open_chat, parrot):
    chat = open_chat(model=parrot, persona="És o assistente da Mutamba.")
    chat.load_knowledge([{"name": "Quindim", "preço": "900"}])
    chat.listen(ANA, Message("comi um Quindim na Mutamba com a Belmira", id="m1"))
    later = answer(chat, parrot, "A Mutamba tem Quindim para a Belmira.")
    chat.delete_message(ANA, "m1")
    assert text_of(chat, later) == "A Mutamba tem Quindim para a […]."


def is_cached(word):
    gc.unfreeze()  # a test of the command line may have hidden the caches from `get_objects`
    gc.collect()
    held, seen = [], set()
    waiting = [each for each in gc.get_objects() if type(each).__name__ == "_lru_cache_wrapper"]
    while waiting:
        if id(each := waiting.pop()) not in seen and (not callable(each) or hasattr(each, "cache_info")):
            seen.add(id(each))
            held += [each] if isinstance(each, str) else []
            waiting += gc.get_referents(each) if not isinstance(each, type(gc)) else []
    return any(word.lower() in text.lower() for text in held)


def test_no_cache_of_the_process_keeps_erased_words(open_chat):
    chat = open_chat(model="none")
    chat.process_message(ANA, Message("Moro em Zimbroquel", name="Zimbroquel"))
    assert is_cached("Zimbroquel")
    chat.erase_user("ana", hub="default")
    chat.flush()
    assert not is_cached("Zimbroquel")


def test_no_cache_of_the_process_keeps_what_is_off_the_record(open_chat):
    open_chat(model="none").process_message(ANA, "não guardes isto: moro em Xandrobel")
    assert not is_cached("Xandrobel")
