"""Tables: episodes."""
