import threading
from datetime import timedelta

import pytest
from prometheus_client import generate_latest

from akira import Conversation
from akira.background import worker
from akira.storage import jobs


@pytest.fixture
def schedule(monkeypatch):
    """Schedules `work` as a pass for one user's private chat."""

    def schedule_one(chat, work, user="ana", delay=timedelta(0)):
        monkeypatch.setitem(worker.PASSES, "test", work)
        services = chat.engine.main
        with services.writing(Conversation(user=user)) as (tx, scope):
            jobs.schedule(tx, jobs.Job("test", scope.room, scope.person), services.now() + delay)

    return schedule_one


def test_requests_coalesce_but_one_that_comes_during_a_run_is_not_lost(chat, schedule):
    runs, started, release = [], threading.Event(), threading.Event()

    def work(services, scope):
        runs.append(scope.room)
        started.set()
        release.wait(30)

    schedule(chat, work)
    assert started.wait(30)
    for _ in range(5):
        schedule(chat, work)
    assert chat.flush(timeout=0.05) is False
    release.set()
    assert chat.flush() is True
    assert len(runs) == 2


def test_no_more_run_at_once_than_the_setting_allows(open_chat, schedule):
    chat, together, running, most = open_chat(background_workers=2), threading.Barrier(2), set(), []

    def work(services, scope):
        running.add(scope.room)
        together.wait(30)
        most.append(len(running))
        together.wait(30)
        running.remove(scope.room)

    for user in "abcdef":
        schedule(chat, work, user)
    chat.flush()
    assert most == [2] * 6


def test_a_failed_job_is_logged_without_text_and_tried_again_after_a_restart(open_chat, schedule, clock, caplog):
    outcomes = [ValueError("o texto da Ana"), None]

    def work(services, scope):
        if error := outcomes.pop(0):
            raise error

    chat = open_chat()
    schedule(chat, work)
    chat.shutdown()
    assert outcomes == [None]
    assert "ValueError" in caplog.text
    assert "Ana" not in caplog.text
    clock.advance(minutes=1)
    open_chat().shutdown()
    assert outcomes == []


def test_a_job_waits_for_its_time(chat, schedule, clock):
    runs = []
    schedule(chat, lambda services, scope: runs.append(scope), delay=timedelta(hours=1))
    chat.flush()
    assert runs == []
    clock.advance(hours=1)
    chat.flush()
    assert len(runs) == 1


def test_metrics_count_turns_nodes_and_errors_and_hold_no_ids(chat, model):
    model.script = [RuntimeError("down")]
    with pytest.raises(Exception, match="RuntimeError"):
        chat.process_message(Conversation(user="belmira"), "a minha senha é Girassol#88")
    chat.process_message(Conversation(user="belmira"), "olá")
    chat.flush()
    page = generate_latest(chat.engine.metrics.registry).decode()
    for line in [
        'akira_turns_total{outcome="model"} 1.0',
        'akira_turns_total{outcome="ModelError"} 1.0',
        'akira_node_seconds_count{node="generate"} 2.0',
        'akira_model_errors_total{purpose="reply"} 1.0',
        'akira_redactions_total{kind="password"} 1.0',
        "akira_background_backlog 0.0",
    ]:
        assert line in page
    assert "belmira" not in page
