"""Domain types, graph state, settings and errors."""
