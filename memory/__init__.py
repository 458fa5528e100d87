"""The thinking: topics, ranking, facts, redaction and prompts. No SQL."""
