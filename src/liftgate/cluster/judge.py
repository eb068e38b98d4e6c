"""The steps from files to a result, with the rows left on the workers."""

from functools import partial

from liftgate.cluster.load import read_in_pieces
from liftgate.errors import InputError, missing_extra
from liftgate.evaluation import evaluate_predictions
from liftgate.reading.load import load
from liftgate.reading.predictions import validate
from liftgate.reading.sources import STDIN
from liftgate.result import Result
from liftgate.schemas.declare import flag
from liftgate.schemas.options import Settings
from liftgate.text import joined

# Each needs rows from different workers side by side, or a source that only one process can read.
NOT_DISTRIBUTED = (
    *("id", "labels", "labels_query", "cluster", "candidate", "query", "confusion", "model"),
    *("champion", "champion_score", "champion_prediction"),
)


def judge_on_dask(settings: Settings, name: str) -> Result:
    assert settings.dask
    refused = [flag(option) for option in NOT_DISTRIBUTED if getattr(settings, option)]
    if refused := refused + ["standard input"] * (settings.source == STDIN):
        raise InputError(f"--dask cannot yet be used with {joined(refused)}. Run without one or the other.")
    with missing_extra("--dask", "dask"):
        from liftgate.cluster.connection import connected
        from liftgate.cluster.pieces import Remote, piece_cells

    with connected(settings.dask) as client:
        reader = partial(read_in_pieces, partial(Remote, client=client), piece_cells(client))
        return evaluate_predictions(validate(load(settings, reader), settings), settings, name)
