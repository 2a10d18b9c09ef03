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


def passes(flow: str, url: str, elasticsearch7: Path) -> bool:
    paths = [Path(__file__).parent, *([elasticsearch7] if flow == "haystack_flow" else [])]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, paths))}
    has_passed = subprocess.run([sys.executable, "-m", flow, url], env=environment, check=False).returncode == 0
    print(f"{flow}: {'ok' if has_passed else 'FAILED'}", flush=True)
    return has_passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the shardwell command")
    parser.add_argument("--elasticsearch7", type=Path, required=True, help="a directory with elasticsearch-py 7")
    parser.add_argument("--only", choices=FLOWS, action="append", help="run this flow, and not all")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as data:
        command = [args.binary, "--data", data, "serve", "--listen", "127.0.0.1:0", "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout
            try:
                url = json.loads(server.stdout.readline())["url"]
                outcomes = [passes(flow, url, args.elasticsearch7) for flow in args.only or FLOWS]
            finally:
                server.terminate()
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
