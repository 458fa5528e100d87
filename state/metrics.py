"""Prometheus metrics. No label holds a user's text or id."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metrics:
    """One manager's metrics, in a registry of its own."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self.turns = Counter("akira_turns", "Turns, by how they ended.", ["outcome"], registry=registry)
        self.node_seconds = Histogram(
            "akira_node_seconds", "Time spent in each node.", ["node"], buckets=SECONDS, registry=registry
        )
        self.model_errors = Counter("akira_model_errors", "Failed model calls.", ["purpose"], registry=registry)
        self.model_tokens = Counter(
            "akira_model_tokens", "Tokens that models reported.", ["purpose", "direction", "model"], registry=registry
        )
        self.deliveries = Counter(
            "akira_deliveries", "The channels' messages, by how they ended.", ["channel", "outcome"], registry=registry
        )
        self.backlog = Gauge("akira_background_backlog", "Background jobs that are due.", registry=registry)
        self.redactions = Counter("akira_redactions", "Secrets replaced, by kind.", ["kind"], registry=registry)
