"""One thin file for each node of the graph."""
