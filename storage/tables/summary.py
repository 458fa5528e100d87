"""Tables: summary."""
