"""Whoever waits holds up nobody else."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain.agents import create_agent

from akira import AkiraMiddleware, Conversation
from akira.background.worker import Worker
from akira.graph import engine

ANA, RUI = Conversation(user="ana"), Conversation(user="rui")


@pytest.mark.parametrize("way", ["aprepare", "middleware"])
def test_calls_that_wait_for_a_busy_conversation_take_no_thread(chat, model, way):
    agent, locks = create_agent(model, middleware=[AkiraMiddleware(chat)]), chat.engine.main.db.locks

    def turn(text):
        return chat.aprepare(ANA, text) if way == "aprepare" else agent.ainvoke({"messages": text}, context=ANA)

    async def crowd():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(2))
        with locks.hold(ANA.id):
            waiting = asyncio.gather(*(turn(f"olá {number}") for number in range(6)))
            async with asyncio.timeout(30):
                while len(locks._queues[ANA.id]) < 7:
                    await asyncio.sleep(0.01)
                assert await chat.alisten(RUI, "bom dia")
        return await waiting

    assert len(asyncio.run(crowd())) == 6


@pytest.mark.sqlite_only
def test_the_hubs_of_one_flush_share_its_timeout(open_chat, monkeypatch):
    chat, given = open_chat(database_per_hub=True), []
    for hub in "ab":
        chat.listen(Conversation(user="ana", hub=hub), "olá")
    with monkeypatch.context() as patch:
        patch.setattr(engine, "time", type("Time", (), {"monotonic": lambda: sum(given)}))
        patch.setattr(Worker, "flush", lambda _, timeout: given.append(timeout))
        assert not chat.flush(5)
    assert given == [5, 0, 0]
