"""Tables: commands."""
