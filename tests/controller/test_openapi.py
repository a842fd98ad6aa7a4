"""Schemathesis sends whatever the OpenAPI description allows, and much that it does not. None may be a server error."""

import os

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pairing import NETWORK
from schemathesis.checks import not_a_server_error
from serving import serve

from dialin.controller.access.certificates import FILE_NAME
from dialin.controller.api import guard

EXAMPLES = int(os.environ.get("DIALIN_EXAMPLES", 4))  # for each operation and mode


@pytest.mark.timeout(300 + 30 * EXAMPLES)
def test_no_request_gives_a_server_error(tmp_path, monkeypatch):
    for rate in ("DEVICE_RATE", "PAIRING_RATE"):  # or they would hide the routes
        monkeypatch.setattr(guard, rate, (1e6, 10**6))
    with serve(tmp_path, reach=NETWORK) as served:
        served.play(2)
        state = served.state()
        # Mostly real names, so that requests get past "not found".
        real = {
            "machine": state["id"],
            "campaign": state["campaign"]["id"],
            "part": served.get("history")["parts"][0]["id"],
        }
        (token,) = served.http.cookies.values()
        sending = {"headers": {"Authorization": f"Bearer {token}"}, "verify": str(tmp_path / FILE_NAME)}
        schema = schemathesis.openapi.from_dict(served.http.get("/api/openapi.json").json())
        operations = [result.ok() for result in schema.get_all_operations()]
        assert len(operations) > 40

        def try_out(operation, mode):
            @settings(max_examples=EXAMPLES, phases=[Phase.generate])
            @given(operation.as_strategy(generation_mode=mode), st.integers(0, 9))
            def send(case, chance):
                if chance < 9 and not operation.path.endswith("/events"):  # a real stream would never end
                    case.path_parameters = {name: real.get(name, old) for name, old in case.path_parameters.items()}
                case.call_and_validate(served.address, checks=[not_a_server_error], **sending)

            send()

        for operation in sorted(operations, key=lambda operation: operation.path.endswith("/session/end")):
            for mode in schemathesis.GenerationMode if operation.body else [schemathesis.GenerationMode.POSITIVE]:
                try_out(operation, mode)
