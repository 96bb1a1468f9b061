"""Starting real servers on loopback."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("hf-offensive"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, process):
    deadline = time.monotonic() + 180
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline, "the process ended or hung"
        time.sleep(0.02)


def _listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True


@contextmanager
def running(command, port, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            wait_until(lambda: _listening(port), process)
            process.url = f"http://127.0.0.1:{port}"
            yield process
        finally:
            process.terminate()


def serving(*flags, **options):
    port = free_port()
    return running([COMMAND, "serve", "--port", port, *flags], port, **options)
