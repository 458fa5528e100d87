"""Schemathesis against the service's own OpenAPI document."""

import os
from collections import defaultdict
from contextlib import suppress

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from akira.http import create_app
from tests.support.service import bearing, new_key

EXAMPLES = int(os.environ.get("AKIRA_TEST_EXAMPLES", "4"))
"""For each operation and mode."""
CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("mode", "usual_status"), [("positive", 200), ("negative", 422)])
def test_no_request_gets_a_5xx_or_an_answer_that_the_document_does_not_describe(chat, mode, usual_status):
    schema = schemathesis.openapi.from_asgi("/openapi.json", create_app(chat, rate_limit=0), headers=key_of(chat))
    reached = defaultdict(set)

    def try_out(operation):
        @settings(
            max_examples=EXAMPLES,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(generation_mode=schemathesis.GenerationMode(mode)))
        def check(case):
            if mode == "positive":
                case.query.pop("hub", None)  # any but the key's own is refused before the route runs
                if any(
                    each.name == "user" for each in operation.query
                ):  # the document makes it optional, for the sake of bound keys
                    case.query["user"] = case.query.get("user") or "ana"
            reached[case.call_and_validate(headers=key_of(chat), checks=CHECKS).status_code].add(operation.label)

        with suppress(Unsatisfiable):  # some routes take any string, so no request to them is invalid
            check()

    for found in schema.get_all_operations():
        if found.ok().query:
            try_out(found.ok())
    assert len(reached[usual_status]) > 15


def key_of(chat):
    """A new one each time, since a request may erase the hub."""
    return bearing(new_key(chat, "loja"))
