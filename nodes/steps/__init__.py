"""The work behind the nodes: receiving a message, recording a reply, tools, and the reply that needs no model."""
