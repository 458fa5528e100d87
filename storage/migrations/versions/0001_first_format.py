"""The first format."""

import os

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.BigInteger()


def upgrade() -> None:
    op.create_table(
        "access_mode",
        sa.Column("keyed", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("keyed", name="pk_access_mode"),
    )
    op.create_table(
        "aliases",
        sa.Column("mark", sa.LargeBinary(), nullable=False),
        sa.Column("alias", sa.Text(), nullable=True),
        sa.Column("person", KEY, nullable=True),
        sa.Column("room", KEY, nullable=False),
        sa.PrimaryKeyConstraint("mark", name="pk_aliases"),
    )
    op.create_index("ix_aliases_person", "aliases", ["person"])
    op.create_index("ix_aliases_room", "aliases", ["room"])
    op.create_table(
        "api_keys",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("hub", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_api_keys"),
        sa.UniqueConstraint("digest", name="uq_api_keys_digest"),
    )
    op.create_index("ix_api_keys_hub", "api_keys", ["hub"])
    op.create_table(
        "conversations",
        sa.Column("room", KEY, nullable=False),
        sa.Column("person", KEY, nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("last_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("room", "person", name="pk_conversations"),
    )
    op.create_index("ix_conversations_person", "conversations", ["person"])
    op.create_table(
        "digests",
        sa.Column("room", KEY, nullable=False),
        sa.Column("member", KEY, nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("room", "member", name="pk_digests"),
    )
    op.create_table(
        "entities",
        sa.Column("hub", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("aliases", sa.JSON(), nullable=False),
        sa.Column("fields", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("hub", "id", name="pk_entities"),
    )
    op.create_table(
        "entity_links",
        sa.Column("hub", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("entity", sa.Text(), nullable=False),
        sa.Column("entity_name", sa.Text(), nullable=False),
        sa.Column("target_name", sa.Text(), nullable=False),
        sa.Column("is_name", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("hub", "target", "label", "entity", name="pk_entity_links"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_entity_links_hub_entity", "entity_links", ["hub", "entity"])
    op.create_table(
        "entity_names",
        sa.Column("hub", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("entity", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("hub", "name", "entity", name="pk_entity_names"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_entity_names_hub_entity", "entity_names", ["hub", "entity"])
    op.create_table(
        "episode_terms",
        sa.Column("room", KEY, nullable=False),
        sa.Column("member", KEY, nullable=False),
        sa.Column("term", sa.Text(), nullable=False),
        sa.Column("episode", KEY, nullable=False),
        sa.PrimaryKeyConstraint("room", "member", "term", "episode", name="pk_episode_terms"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_episode_terms_episode", "episode_terms", ["episode"])
    op.create_table(
        "episodes",
        sa.Column("key", KEY, nullable=False),
        sa.Column("room", KEY, nullable=False),
        sa.Column("member", KEY, nullable=False),
        sa.Column("started_at", MOMENT, nullable=False),
        sa.Column("ended_at", MOMENT, nullable=False),
        sa.Column("first_position", sa.Integer(), nullable=False),
        sa.Column("last_position", sa.Integer(), nullable=False),
        sa.Column("sealed", sa.Boolean(), nullable=False),
        sa.Column("for_model", sa.Boolean(), nullable=False),
        sa.Column("mined_to", sa.Integer(), nullable=False),
        sa.Column("account", sa.JSON(none_as_null=True), nullable=True),
        sa.PrimaryKeyConstraint("key", name="pk_episodes"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_episodes_room_member_started_at", "episodes", ["room", "member", "started_at"])
    op.create_index(
        "ix_episodes_unmined",
        "episodes",
        ["room"],
        sqlite_where=sa.text("for_model AND mined_to < last_position"),
        postgresql_where=sa.text("for_model AND mined_to < last_position"),
    )
    op.create_index(
        "ix_episodes_unsummarised",
        "episodes",
        ["room"],
        sqlite_where=sa.text("account IS NULL"),
        postgresql_where=sa.text("account IS NULL"),
    )
    op.create_table(
        "fact_statements",
        sa.Column("key", KEY, nullable=False),
        sa.Column("room", KEY, nullable=False),
        sa.Column("person", KEY, nullable=False),
        sa.Column("message", KEY, nullable=True),
        sa.Column("said_at", MOMENT, nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("slot", sa.Text(), nullable=False),
        sa.Column("sense", sa.Text(), nullable=False),
        sa.Column("denies", sa.Boolean(), nullable=False),
        sa.Column("adds", sa.Boolean(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("tags", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_fact_statements"),
    )
    op.create_index("ix_fact_statements_room_message", "fact_statements", ["room", "message"])
    op.create_index("ix_fact_statements_room_person_slot", "fact_statements", ["room", "person", "slot"])
    op.create_table(
        "fact_terms",
        sa.Column("room", KEY, nullable=False),
        sa.Column("person", KEY, nullable=False),
        sa.Column("term", sa.Text(), nullable=False),
        sa.Column("fact", KEY, nullable=False),
        sa.PrimaryKeyConstraint("room", "person", "term", "fact", name="pk_fact_terms"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_fact_terms_fact", "fact_terms", ["fact"])
    op.create_table(
        "facts",
        sa.Column("key", KEY, nullable=False),
        sa.Column("room", KEY, nullable=False),
        sa.Column("person", KEY, nullable=False),
        sa.Column("slot", sa.Text(), nullable=False),
        sa.Column("sense", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("tags", sa.JSON(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("permanent", sa.Boolean(), nullable=False),
        sa.Column("first_said_at", MOMENT, nullable=False),
        sa.Column("said_at", MOMENT, nullable=False),
        sa.Column("superseded_at", MOMENT, nullable=True),
        sa.Column("used_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_facts"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_facts_room_person_slot", "facts", ["room", "person", "slot"])
    op.create_table(
        "index_pages",
        sa.Column("room", KEY, nullable=False),
        sa.Column("page", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("room", "page", name="pk_index_pages"),
    )
    op.create_table(
        "index_postings",
        sa.Column("room", KEY, nullable=False),
        sa.Column("block", sa.Integer(), nullable=False),
        sa.Column("term", sa.BigInteger(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("room", "block", "term", name="pk_index_postings"),
    )
    op.create_table(
        "index_spellings",
        sa.Column("room", KEY, nullable=False),
        sa.Column("shelf", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("room", "shelf", name="pk_index_spellings"),
    )
    op.create_table(
        "jobs",
        sa.Column("room", KEY, nullable=False),
        sa.Column("person", KEY, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("due_at", MOMENT, nullable=True),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("room", "person", "kind", name="pk_jobs"),
    )
    op.create_index("ix_jobs_due_at", "jobs", ["due_at"])
    op.create_table(
        "message_ids",
        sa.Column("room", KEY, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("message", KEY, nullable=False),
        sa.PrimaryKeyConstraint("room", "id", name="pk_message_ids"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_message_ids_message", "message_ids", ["message"])
    op.create_table(
        "messages",
        sa.Column("key", KEY, nullable=False),
        sa.Column("room", KEY, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("person", KEY, nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=True),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("sent_at", MOMENT, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("forwarded", sa.Boolean(), nullable=False),
        sa.Column("metadata", sa.JSON(), nullable=False),
        sa.Column("quote", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("quoted", KEY, nullable=True),
        sa.Column("answers", KEY, nullable=True),
        sa.Column("fingerprint", sa.BigInteger(), nullable=False),
        sa.Column("occurrence", sa.Integer(), nullable=False),
        sa.Column("parent", KEY, nullable=True),
        sa.Column("topic", sa.Text(), nullable=True),
        sa.Column("topic_changed", sa.Boolean(), nullable=False),
        sa.Column("relevance", sa.Float(), nullable=True),
        sa.PrimaryKeyConstraint("key", name="pk_messages"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_messages_answers",
        "messages",
        ["answers"],
        sqlite_where=sa.text("answers IS NOT NULL"),
        postgresql_where=sa.text("answers IS NOT NULL"),
    )
    op.create_index("ix_messages_room_fingerprint", "messages", ["room", "fingerprint"])
    op.create_index("ix_messages_room_person_sent_at_position", "messages", ["room", "person", "sent_at", "position"])
    op.create_index("ix_messages_room_position", "messages", ["room", "position"], unique=True)
    op.create_index("ix_messages_room_sent_at_position", "messages", ["room", "sent_at", "position"])
    op.create_table(
        "offers",
        sa.Column("room", KEY, nullable=False),
        sa.Column("person", KEY, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("facts", sa.JSON(), nullable=False),
        sa.Column("messages", sa.JSON(), nullable=False),
        sa.Column("language", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("made_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("room", "person", name="pk_offers"),
    )
    op.create_table(
        "people",
        sa.Column("key", KEY, nullable=False),
        sa.Column("hub", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_people"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_people_hub", "people", ["hub"])
    op.create_table(
        "profiles",
        sa.Column("hub", sa.Text(), nullable=False),
        sa.Column("group_id", sa.Text(), nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("hub", "group_id", name="pk_profiles"),
    )
    op.create_table(
        "rooms",
        sa.Column("key", KEY, nullable=False),
        sa.Column("hub", sa.Text(), nullable=False),
        sa.Column("in_group", sa.Boolean(), nullable=False),
        sa.Column("group_id", sa.Text(), nullable=True),
        sa.Column("last_position", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("last_removal", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_rooms"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_rooms_hub", "rooms", ["hub"])
    op.create_table(
        "secrets",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_secrets"),
    )
    op.create_table(
        "sessions",
        sa.Column("room", KEY, nullable=False),
        sa.Column("person", KEY, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("started_at", MOMENT, nullable=False),
        sa.Column("used_at", MOMENT, nullable=False),
        sa.Column("overrides", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("room", "person", name="pk_sessions"),
    )
    op.create_table(
        "summaries",
        sa.Column("room", KEY, nullable=False),
        sa.Column("person", KEY, nullable=False),
        sa.Column("sent_at", MOMENT, nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("room", "person", name="pk_summaries"),
    )
    op.create_table(
        "threads",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("room", KEY, nullable=False),
        sa.Column("person", KEY, nullable=False),
        sa.Column("held_elsewhere", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_threads"),
    )
    op.create_index("ix_threads_room_person", "threads", ["room", "person"])
    op.create_table(
        "tombstones",
        sa.Column("room", KEY, nullable=False),
        sa.Column("mark", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("room", "mark", name="pk_tombstones"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "traces",
        sa.Column("room", KEY, nullable=False),
        sa.Column("person", KEY, nullable=False),
        sa.Column("message", KEY, nullable=False),
        sa.Column("items", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("room", "person", "message", name="pk_traces"),
    )
    op.create_table(
        "vector_sketches",
        sa.Column("room", KEY, nullable=False),
        sa.Column("block", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("room", "block", name="pk_vector_sketches"),
    )
    op.create_table(
        "vector_spaces",
        sa.Column("room", KEY, autoincrement=False, nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("dimensions", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("room", name="pk_vector_spaces"),
    )
    op.create_table(
        "vectors",
        sa.Column("room", KEY, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("item", KEY, nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("room", "kind", "item", name="pk_vectors"),
    )
    secrets = sa.table("secrets", sa.column("name", sa.Text()), sa.column("value", sa.LargeBinary()))
    op.bulk_insert(secrets, [{"name": "marks", "value": os.urandom(32)}])
