"""Tables: access."""
