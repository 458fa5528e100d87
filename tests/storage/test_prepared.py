"""Each statement is run three times: the first goes SQLAlchemy's own way, and the others must agree with it."""

import gc
from datetime import UTC, datetime

import pytest
from sqlalchemy import bindparam, func, insert, select, tuple_, update
from sqlalchemy.exc import StatementError

from akira import Conversation, Message
from akira.storage.tables.directory import rooms
from akira.storage.tables.journal import messages

pytestmark = pytest.mark.sqlite_only
column = messages.c
NOON = datetime(2025, 1, 1, 12, tzinfo=UTC)


@pytest.fixture
def tx(chat):
    for number in range(3):
        message = Message(text=f"m{number}", sent_at=NOON.replace(minute=number), metadata={"n": [number]})
        chat.listen(Conversation(user="ana"), message)
    with chat.graph.engine.services("default").db.write() as tx:
        yield tx


@pytest.mark.parametrize(
    ("statement", "values", "found"),
    [
        (select(messages), {}, 3),
        (select(func.count(), func.max(column.sent_at).label("last")).where(column.forwarded.is_(False)), {}, 1),
        (select(column.text).where(column.sent_at.in_(bindparam("at", expanding=True))), {"at": [NOON]}, 1),
        (select(column.text).where(column.key.in_(bindparam("keys", expanding=True))), {"keys": []}, 0),
        (select(column.text).where(column.text.not_in(["m0", "m1"])).limit(5), {}, 1),
        (select(column.text).where(tuple_(column.key, column.text).in_([(1, "m0")])), {}, 1),
        (update(messages).where(column.key > bindparam("past")).returning(column.topic), {"past": 1, "topic": "t"}, 2),
        (insert(rooms).returning(rooms.c.hub, rooms.c.revision), [{"hub": hub, "in_group": True} for hub in "ab"], 2),
    ],
)
def test_a_repeated_statement_gives_what_sqlalchemy_gave(tx, statement, values, found):
    first, *repeats = ([tuple(row) for row in tx.execute(statement, values)] for _ in range(3))
    assert len(first) == found
    assert repeats == [first, first]
    assert tx.plans[statement]


def test_a_missing_value_is_still_an_error(tx):
    statement = select(column.text).where(column.room == bindparam("room"))
    for _ in range(3):
        with pytest.raises(StatementError, match="value is required"):
            tx.execute(statement)


def test_statements_that_are_built_on_the_spot_do_not_pile_up(tx):
    before = len(tx.plans)
    for number in range(50):
        statement = select(column.text).where(column.key == number)
        tx.execute(statement)
        tx.execute(statement)
    gc.collect()
    assert len(tx.plans) < before + 5
