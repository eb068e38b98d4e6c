"""A run whose rows have no labels yet."""

from liftgate.analyses.analysis import Section
from liftgate.dataset.dataset import Dataset
from liftgate.history.past import Past
from liftgate.schemas.options import TableOptions


def may_await_labels(options: TableOptions, past: Past) -> bool:
    """Whether rows without labels are watched and not refused. That takes a reference, or one that is to come."""
    if getattr(options, "dask", None):
        return False
    is_expected = options.allow_unlabelled or options.label == ""
    return past.approved is not None or (is_expected and (past.has_reference or past.is_kept))


def without_labels(dataset: Dataset) -> Section:
    """What stands in place of the metrics."""
    sample = next(iter(dataset.classes.values())).local
    chunks = sample.flag_chunks if sample.score_chunks is None else sample.score_chunks
    rows = sum(map(len, chunks or ())) if sample.design.count is None else int(sample.design.count.sum())
    return Section(
        rows=rows, summary="These rows have no labels yet, so only their scores and columns are watched."
    )
