"""Tables: facts."""
