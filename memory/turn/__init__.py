"""The steps of a turn. The graph's nodes and `prepare` / `record_reply` both run these."""
