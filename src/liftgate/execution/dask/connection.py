"""A client of the given scheduler, or of a local one that lives only as long as the run."""

import logging
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import version

from dask.system import CPU_COUNT
from distributed import Client, LocalCluster

from liftgate.config.secrets import with_environment
from liftgate.errors import InputError, RunError, as_given
from liftgate.execution.dask import partitions
from liftgate.execution.dask.partitions import dask_errors

VERSION = version("liftgate")
_CONNECT_SECONDS = 15


@contextmanager
def connected(address: str) -> Iterator[Client]:
    logging.getLogger("liftgate.progress").info(
        "Starting Dask" if address == "local" else "Connecting to Dask"
    )
    with ExitStack() as stack:
        target = stack.enter_context(_local_workers()) if address == "local" else with_environment(address)
        try:
            client = stack.enter_context(Client(target, timeout=_CONNECT_SECONDS, set_as_default=False))
        except ValueError, TypeError:
            raise InputError(
                f"--dask {as_given(address, 'as given')} is not an address. Write tcp://HOST:PORT, or local."
            ) from None
        except (OSError, RuntimeError) as error:
            raise RunError(
                f"No Dask scheduler answers at {as_given(address, '--dask')}. Check the address.", str(error)
            ) from None
        with dask_errors():
            _require_ready(client)
        yield client


@contextmanager
def _local_workers() -> Iterator[LocalCluster]:
    """Whoever reaches a scheduler can run code on it, so this one asks for certificates made for this run."""
    with ExitStack() as stack:
        spill = stack.enter_context(
            tempfile.TemporaryDirectory(prefix="liftgate-", ignore_cleanup_errors=True)
        )
        with _deaf_to_interrupts():
            workers = LocalCluster(
                n_workers=CPU_COUNT,
                threads_per_worker=1,
                host="127.0.0.1",
                security=True,
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
                local_directory=spill,
                silence_logs=logging.CRITICAL,
            )
        yield stack.enter_context(workers)


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """Processes started meanwhile ignore Ctrl-C, so that this one stops them in order and they print no traceback."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        yield


def _require_ready(client: Client) -> None:
    try:
        client.wait_for_workers(1, timeout=partitions.PATIENCE_SECONDS)
    except TimeoutError:
        raise RunError("The Dask scheduler has no workers. Start some.") from None
    try:
        theirs = {client.run_on_scheduler(version, "liftgate"), *client.run(version, "liftgate").values()}
    except ImportError:
        theirs = set()
    if theirs != {VERSION}:
        raise RunError(
            f"Dask's scheduler and every worker need liftgate {VERSION}, as here. Install it there."
        )
