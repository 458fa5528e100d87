"""The entry module of a LangGraph server: `langgraph.json` names the objects below, which share one manager."""

import atexit

from akira.http.application import assemble
from akira.http.hooks import build_auth
from akira.manager import ChatManager
from akira.state.settings import load_service_settings, variable

# A server saves a checkpoint after every step, and Studio steps back through them.
CHECKPOINTS_KEPT = 50
# Studio is a page on these sites that talks to this machine.
STUDIO = [f"https://{region}smith.langchain.com" for region in ("", "eu.", "apac.", "aws.")]

manager = ChatManager(checkpoints_kept=variable("AKIRA_CHECKPOINTS_KEPT") or CHECKPOINTS_KEPT)
atexit.register(manager.shutdown)

# The server refuses a graph that has a checkpointer, and attaches the one that `langgraph.json` names.
checkpointer = manager.graph.checkpointer
graph = manager.graph.copy({"checkpointer": None})

# The app stops before the server's last runs do, so it must leave the database open.
app = assemble(manager, load_service_settings(), on_stop=manager.aflush, origins=STUDIO, channels=())
auth = build_auth(manager.engine)
