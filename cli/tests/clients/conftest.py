"""One server for the whole run, on a free loopback port. SHARDWELL names the binary."""

import json
import os
import subprocess
from collections.abc import Iterator

import elasticsearch
import opensearchpy
import pytest

PASSWORD = "for the client tests"


def pytest_report_header() -> str:
    return f"elasticsearch-py {elasticsearch.__versionstr__}, opensearch-py {opensearchpy.__versionstr__}"


@pytest.fixture(scope="session")
def url(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    data = tmp_path_factory.mktemp("data")
    command = [os.environ["SHARDWELL"], "--data", data, "serve", "--listen", "127.0.0.1:0", "--json"]
    environment = {**os.environ, "SHARDWELL_PASSWORD": PASSWORD}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        assert server.stdout
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()
    assert server.returncode == 0


@pytest.fixture
def auth() -> tuple[str, str]:
    return "tester", PASSWORD
