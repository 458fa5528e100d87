"""Schema, migrations, queries, checkpointer and locks. The only SQL."""
