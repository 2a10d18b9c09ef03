"""Starts a server on a temporary directory, and runs each framework's flow against it.

Django can be set up only once, so each flow is a program of its own. It takes the server's URL.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

FLOWS = ["django_dsl_flow", "haystack_flow", "wagtail_flow", "eland_flow", "vector_store_flow"]
# The flows whose packages clash with the others', and the folders that have them.
OWN_PACKAGES = {"haystack_flow": ["7"], "vector_store_flow": ["vectors"]}


def passes(flow: str, url: str, packages: Path) -> bool:
    paths = [Path(__file__).parent, *(packages / folder for folder in OWN_PACKAGES.get(flow, []))]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, paths)), "HAYSTACK_TELEMETRY_ENABLED": "0"}
    has_passed = subprocess.run([sys.executable, "-m", flow, url], env=environment, check=False).returncode == 0
    print(f"{flow}: {'ok' if has_passed else 'FAILED'}", flush=True)
    return has_passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the shardwell command")
    parser.add_argument("--packages", type=Path, required=True, help="where some flows have folders of their own")
    parser.add_argument("--only", choices=FLOWS, action="append", help="run this flow, and not all")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as data:
        command = [args.binary, "--data", data, "serve", "--listen", "127.0.0.1:0", "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout
            try:
                url = json.loads(server.stdout.readline())["url"]
                outcomes = [passes(flow, url, args.packages) for flow in args.only or FLOWS]
            finally:
                server.terminate()
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
