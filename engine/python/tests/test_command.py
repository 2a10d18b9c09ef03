import json
import signal
import subprocess
import sys

from conftest import ids


def command(data, *arguments):
    return [sys.executable, "-m", "shardwell", "--data", data.path, *arguments]


def run(data, *arguments):
    return subprocess.run(command(data, *arguments), capture_output=True, text=True, check=False)


def test_the_command_reads_the_same_directory(data, books):
    found = json.loads(run(data, "search", "books", "-wolf sea", "--json").stdout)
    assert ids(found["hits"]["hits"]) == ["4"]
    assert "Next page: shardwell --data" in run(data, "search", "books", "--size", "1").stdout


def test_the_command_keeps_its_exit_status(data, books):
    assert [run(data, *words).returncode for words in (["list"], ["get", "books", "9"], ["lst"])] == [0, 1, 2]


def test_ctrl_c_stops_the_server(data):
    with subprocess.Popen(
        command(data, "serve", "--listen", "127.0.0.1:0", "--json"), stdout=subprocess.PIPE
    ) as server:
        try:
            assert "url" in json.loads(server.stdout.readline())
            server.send_signal(signal.SIGINT)
            assert server.wait(20) == 0
        finally:
            server.kill()
