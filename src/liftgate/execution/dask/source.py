"""Loading a source on Dask, and the options that cannot be used with it."""

from contextlib import ExitStack
from functools import partial

from liftgate.dataset.loading.load import load
from liftgate.dataset.loading.loaded import Loaded
from liftgate.errors import InputError, missing_extra
from liftgate.execution.dask.load import read_partitions
from liftgate.schemas.declare import flag
from liftgate.schemas.options import Settings
from liftgate.sources.storage import STDIN
from liftgate.text import joined

# Each needs rows from different workers side by side, or a source that only one process can read.
NOT_DISTRIBUTED = (
    *("id", "labels", "labels_query", "cluster", "candidate", "query", "confusion", "model"),
    *("champion", "champion_score", "champion_prediction", "explain", "max_drift"),
)


def load_on_dask(settings: Settings, resources: ExitStack) -> Loaded:
    """Have the workers read the rows. They hold them until `resources` is closed."""
    assert settings.dask
    refused = [flag(option) for option in NOT_DISTRIBUTED if getattr(settings, option)]
    if settings.source == STDIN:
        refused.append("standard input")
    if refused:
        raise InputError(f"--dask cannot yet be used with {joined(refused)}. Run without one or the other.")
    with missing_extra("--dask", "dask"):
        from liftgate.execution.dask.connection import connected
        from liftgate.execution.dask.partitions import DaskPartitions, partition_cells

    # A load that fails lets its workers go at once, since it may be tried again.
    with ExitStack() as attempt:
        client = attempt.enter_context(connected(settings.dask))
        reader = partial(read_partitions, partial(DaskPartitions, client=client), partition_cells(client))
        loaded = load(settings, reader)
        resources.enter_context(attempt.pop_all())
    return loaded
