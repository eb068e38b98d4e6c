"""The Prefect API that a run reports to: the configured one, else a server inside this process.

Prefect's own temporary server has no password, allows any origin, and outlives a killed parent.
"""

import contextvars
import logging
import os
import secrets
import socket
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.request import getproxies

from filelock import FileLock
from prefect.client.orchestration import get_client
from prefect.context import FlowRunContext, TaskRunContext
from prefect.settings import get_current_settings, temporary_settings
lazy import uvicorn
lazy from prefect.server.api.server import create_app

from liftgate.addresses import shown
from liftgate.errors import InputError, RunError
from liftgate.flows.database import database_settings
from liftgate.flows.records import RecordWatcher

_progress = logging.getLogger("liftgate.progress")
# The server's message queues are global to the process, so threads take turns.
_one_server = threading.Lock()


@contextmanager
def prefect_api() -> Iterator[None]:
    """Give the flows that are called inside an API: the configured one, else one closed server for them all.

    Examples
    --------
    >>> from liftgate.flows import prefect_api, quality_gate
    >>> with prefect_api():
    ...     [quality_gate(confusion="tp=90,fn=10,fp=10,tn=190", min_lr=floor).verdict for floor in (2, 5)]
    ['pass', 'pass']
    """
    if FlowRunContext.get() or TaskRunContext.get():
        yield
    elif get_current_settings().api.url:
        with _loopback_direct():
            _require_configured_api()
            yield
    else:
        # This server only records a run. Automations and block types are a full server's job.
        extras = {"server.services.triggers.enabled": False, "server.register_blocks_on_start": False}
        with _one_server, _embedded_server(_new_password(), 0, extras, is_full=False):
            yield


@contextmanager
def _loopback_direct() -> Iterator[None]:
    """A proxy would be sent the server's password. Prefect's clients take their proxies from the environment."""
    before = {name: os.environ.get(name) for name in ("no_proxy", "NO_PROXY")}
    listed = next(filter(None, before.values()), "")
    if listed != "*" and set(getproxies()) - {"no"}:
        os.environ.update(dict.fromkeys(before, ",".join(filter(None, [listed, "127.0.0.1,localhost,::1"]))))
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def _require_configured_api() -> None:
    with get_client(sync_client=True) as client:
        try:
            client.hello()
        except Exception as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            cause = f"it answered with status {status}" if status else "it did not answer"
            raise RunError(
                f"Cannot use the Prefect API at {client.api_url.netloc.decode()}: {cause}. Check the server, "
                "PREFECT_API_URL and its credentials, or unset PREFECT_API_URL to use the embedded server."
            ) from None


@contextmanager
def scheduling_api(port: int | None) -> Iterator[str]:
    """An API that starts scheduled runs, and a sentence on how to watch them."""
    settings = get_current_settings()
    if settings.api.url:
        with _loopback_direct():
            _require_configured_api()
            yield f"The deployments are on the Prefect server at {shown(settings.api.url.removesuffix('/api'))}."
        return
    with _home() as home:
        kept = home / "liftgate-password"
        if not kept.exists():
            # In a file, since what `serve` prints ends up in logs.
            kept.touch(0o600)
            kept.write_text(f"{_new_password()}\n")
        password = kept.read_text().strip() or _new_password()
    extras = {
        "server.ui.enabled": True,
        "server.ui.static_directory": str(home / "ui"),
        "server.ui.api_url": "/api",
    }
    with _one_server, _embedded_server(password, port or 0, extras, is_full=True) as address:
        yield f"Prefect's UI is at {address}. Its password is in {kept}"


def _new_password() -> str:
    return f"liftgate:{secrets.token_urlsafe(32)}"


@contextmanager
def _home() -> Iterator[Path]:
    home = get_current_settings().home
    try:
        home.mkdir(parents=True, exist_ok=True)
        # Found now, a full or read-only home is a clear error. Prefect would time out on it much later.
        with tempfile.TemporaryFile(dir=home, buffering=0) as trial:
            for _ in range(16):
                trial.write(bytes(1 << 16))
        yield home
    except OSError as error:
        raise RunError(
            f"Cannot write to Prefect's home, {home}: {error.strerror}. Set PREFECT_HOME to a writable folder."
        ) from None


@contextmanager
def _embedded_server(password: str, port: int, extras: dict[str, Any], is_full: bool) -> Iterator[str]:
    _progress.info("Starting Prefect")
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
        ) from None
    with listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        settings: dict[Any, Any] = {
            "api.url": f"{address}/api",
            "api.auth_string": password,
            "server.api.auth_string": password,
            "server.api.base_path": "/api",
            "server.api.cors_allowed_origins": address,
            "server.analytics_enabled": False,
        }
        settings.update(extras)
        with _loopback_direct(), temporary_settings(settings), _serving(listener, is_full):
            yield address


@contextmanager
def _serving(listener: socket.socket, is_full: bool) -> Iterator[None]:
    with _home() as home, FileLock(home / "liftgate.lock") as migrating:
        pass

    with ExitStack() as stack:
        # Starting migrates the database, which first runs on one home would otherwise do at once.
        with migrating:
            stack.enter_context(temporary_settings(database_settings(home)))
            app = RecordWatcher(create_app(ephemeral=not is_full, ignore_cache=True))
            config = uvicorn.Config(app, log_config=None, lifespan="on", timeout_graceful_shutdown=5)
            server, run = uvicorn.Server(config), contextvars.copy_context().run
            thread = threading.Thread(
                target=run, args=(server.run, [listener]), name="prefect-server", daemon=True
            )
            thread.start()
            while thread.is_alive() and not server.started:
                time.sleep(0.01)
        if not server.started:
            raise RunError(
                f"The embedded Prefect server did not start. Check the database in {home}, or set PREFECT_HOME "
                "to a new folder. --verbose shows the server's log."
            )
        try:
            yield
        finally:
            app.wait_until_recorded()
            server.should_exit = True
            thread.join(30)
