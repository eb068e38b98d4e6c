"""The servers that benchmarks run against, each a process of its own on loopback."""

import socket
import subprocess
import time
from contextlib import contextmanager

from environments import QUIET


@contextmanager
def serving(line, **how):
    """Runs the line with {port} filled in, and gives that port once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    filled = [str(word).format(port=port) for word in line]
    with subprocess.Popen(filled, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **how) as server:
        try:
            while True:
                assert server.poll() is None, f"{filled} did not start"
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield port
        finally:
            server.terminate()


@contextmanager
def prefect_server(python, home):
    """Gives the environment of a run that reports to it."""
    environment = QUIET | {"PREFECT_HOME": str(home)}
    app = ["--factory", "prefect.server.api.server:create_app"]
    with serving([python, "-m", "uvicorn", *app, "--port", "{port}"], env=environment) as port:
        yield environment | {"PREFECT_API_URL": f"http://127.0.0.1:{port}/api"}
