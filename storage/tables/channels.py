"""What the channels keep between a webhook and its reply, and for the messages that the bot starts."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Date, Index, Integer, LargeBinary, Table, Text

from akira.storage.tables.base import Key, Moment, metadata

# storage/pending.py says what each column means.
pending_replies = Table(
    "pending_replies",
    metadata,
    Column("key", Key, primary_key=True),
    Column("room", Key, nullable=False),
    Column("person", Key, nullable=False),
    Column("channel", Text, nullable=False),
    Column("user_id", Text, nullable=False),
    Column("message", Key, nullable=False),
    Column("address", JSON, nullable=False),
    Column("sent_at", Moment, nullable=False),
    Column("due_at", Moment, nullable=False),
    Column("wanted", Boolean, nullable=False),
    Column("alone", Boolean, nullable=False),
    Column("media", JSON(none_as_null=True)),
    Column("unread", JSON, nullable=False),
    Column("withheld", Boolean, nullable=False),
    Column("holder", Text),
    Column("started", Boolean, nullable=False),
    Column("notice", Text),
    Column("reply_id", Text),
    Column("parts_sent", Integer, nullable=False),
    Column("failures", Integer, nullable=False),
    Column("sending", LargeBinary),
    Column("thread", BigInteger, nullable=False, server_default="0"),
    Column("restarts", Integer, nullable=False, server_default="0"),
    Column("doubts", Integer, nullable=False, server_default="0"),
    Column("errand", Text),
    Index(None, "room", "person"),
    sqlite_autoincrement=True,
)

# Rooms in which the bot's owner has taken over.
pauses = Table(
    "pauses",
    metadata,
    Column("room", Key, primary_key=True),
    Column("until", Moment, nullable=False),
)

# How many turns each person has had since their hour began.
turn_counts = Table(
    "turn_counts",
    metadata,
    Column("person", Key, primary_key=True),
    Column("hub", Text, nullable=False),
    Column("since", Moment, nullable=False),
    Column("turns", Integer, nullable=False),
)

# When each message was last edited, by the mark of its id, so that an older edit which arrives later is passed over.
edit_times = Table(
    "edit_times",
    metadata,
    Column("room", Key, primary_key=True),
    Column("mark", LargeBinary, primary_key=True),
    Column("edited_at", Moment, nullable=False),
)

# Which platform's ids a hub keeps under each prefix.
id_prefixes = Table(
    "id_prefixes",
    metadata,
    Column("hub", Text, primary_key=True),
    Column("prefix", Text, primary_key=True),
    Column("platform", Text, nullable=False),
)

# The bots that have used a hub's ids or a kind of job, under each of their names. The first one's tag is empty.
bots = Table(
    "bots",
    metadata,
    Column("hub", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("tag", Text, nullable=False),
)

# How many turns each hub's channels were asked for on its latest day, and how many they may take.
hub_turns = Table(
    "hub_turns",
    metadata,
    Column("hub", Text, primary_key=True),
    Column("day", Date, nullable=False),
    Column("turns", Integer, nullable=False),
    Column("allowed", Integer, nullable=False),
)

# The latest messages of the bot's that did not arrive.
failed_deliveries = Table(
    "failed_deliveries",
    metadata,
    Column("key", Key, primary_key=True),
    Column("hub", Text, nullable=False, index=True),
    Column("room", Key, nullable=False),
    Column("person", Key, nullable=False),
    Column("channel", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("at", Moment, nullable=False),
    sqlite_autoincrement=True,
)

# Marks of what the bot's phone has sent within seconds of a customer's message, with the first rooms that got each.
prompt_replies = Table(
    "prompt_replies",
    metadata,
    Column("mark", LargeBinary, primary_key=True),
    Column("room", Key, primary_key=True),
    Column("at", Moment, nullable=False),
)

# Where each conversation last spoke, in each thread.
addresses = Table(
    "addresses",
    metadata,
    Column("room", Key, primary_key=True),
    Column("person", Key, primary_key=True),
    Column("thread", BigInteger, primary_key=True),
    Column("channel", Text, nullable=False),
    Column("address", JSON, nullable=False),
    Column("heard_at", Moment, nullable=False),
)

# How long after a user's message each channel can still write to them, as its latest start found.
reply_windows = Table(
    "reply_windows",
    metadata,
    Column("channel", Text, primary_key=True),
    Column("seconds", Integer),
)

# storage/reminders.py says what each column means.
reminders = Table(
    "reminders",
    metadata,
    Column("key", Key, primary_key=True),
    Column("room", Key, nullable=False),
    Column("person", Key, nullable=False),
    Column("thread", BigInteger, nullable=False),
    Column("text", Text, nullable=False),
    Column("first", Text, nullable=False),
    Column("repeat", Text),
    Column("due_at", Moment, nullable=False),
    Column("since", Moment),
    Column("messages", JSON, nullable=False),
    Column("is_told", Boolean, nullable=False),
    Index(None, "room", "person"),
    sqlite_autoincrement=True,
)

# storage/handovers.py says what each column means.
handovers = Table(
    "handovers",
    metadata,
    Column("key", Key, primary_key=True),
    Column("hub", Text, nullable=False),
    Column("room", Key, nullable=False),
    Column("person", Key, nullable=False),
    Column("since", Moment, nullable=False),
    Column("reason", Text),
    Column("told_to", Integer, nullable=False),
    Column("is_open", Boolean, nullable=False),
    Column("is_due", Boolean, nullable=False),
    Column("is_told", Boolean, nullable=False),
    Column("unanswered", Integer, nullable=False),
    Column("alerted_at", Moment),
    Index(None, "room", "person"),
    sqlite_autoincrement=True,
)

# The marks of the messages in an owner's chat that are about a hand-over. `room` and `person` are the customer's.
alert_ids = Table(
    "alert_ids",
    metadata,
    Column("mark", LargeBinary, primary_key=True),
    Column("room", Key, nullable=False),
    Column("person", Key, nullable=False),
    Column("handover", Key, nullable=False),
    Index(None, "room", "person"),
)
