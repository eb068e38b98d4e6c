"""Real servers on loopback, each started for the tests and stopped after them."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from samples import free_port, is_listening, program, wait_for

PASSWORD = "hunter2-s3cret"


@contextmanager
def serving(line, port, **how):
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **how) as server:
        try:
            wait_for(lambda: is_listening(port) or server.poll() is not None)
            assert server.poll() is None, f"{line[0]} did not start"
            yield
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def postgres():
    """The URL of an empty database that needs PASSWORD."""
    import psycopg

    folders = [os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    initdb, server = (program(name, path=os.pathsep.join(folders)) for name in ("initdb", "postgres"))
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        # PostgreSQL refuses to run as root.
        how = {"user": "nobody", "cwd": folder} if os.geteuid() == 0 else {"cwd": folder}
        Path(folder, "password").write_text(PASSWORD)
        if "user" in how:
            shutil.chown(folder, "nobody")
        options = [
            "-U",
            "gate",
            "--pwfile",
            "password",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--no-sync",
            "--no-locale",
        ]
        subprocess.run([initdb, "-D", "data", *options], check=True, capture_output=True, **how)
        url = f"postgresql://gate:{PASSWORD}@127.0.0.1:{port}/postgres"

        def is_ready():
            try:
                return not psycopg.connect(url).close()
            except psycopg.OperationalError:
                return False

        with serving([server, "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", ""], port, **how):
            wait_for(is_ready)
            yield url


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    """The folder behind s3://models, with the credentials for it in the environment."""
    port, folder = free_port(), tmp_path / "s3/models"
    folder.mkdir(parents=True)
    environment = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "gate",
        "AWS_SECRET_ACCESS_KEY": PASSWORD,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    options = ["--addr", f"127.0.0.1:{port}", "--auth-key", f"gate,{PASSWORD}", "--dir-cache-time", "0s"]
    with serving([program("rclone"), "serve", "s3", folder.parent, *options], port):
        yield folder
