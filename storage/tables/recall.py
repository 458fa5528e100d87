"""Tables: recall."""
