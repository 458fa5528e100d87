"""Tables: knowledge."""
