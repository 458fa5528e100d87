"""Loading a hub's knowledge."""

from pydantic import StrictBool

from akira.manager.front import Front, twin
from akira.memory import knowledge
from akira.state.checks import checked
from akira.state.inputs import DEFAULT_HUB
from akira.state.knowledge import KnowledgeReport


class Knowledge(Front):
    def load_knowledge(
        self, source: knowledge.Source, *, hub: str = DEFAULT_HUB, replace: bool = False
    ) -> KnowledgeReport:
        """Load entities that every conversation of the hub may draw on. A bad source changes nothing.

        Args:
            source: The path of a JSON or YAML file, or the same data as a mapping or a list.
            hub: The tenant.
            replace: Also remove the hub's entities that `source` does not have.
        """
        return knowledge.load(self._core(hub), hub, source, replace=checked("replace", StrictBool, replace))

    aload_knowledge = twin(load_knowledge)
