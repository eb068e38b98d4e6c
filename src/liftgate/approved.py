"""The predictions on which a model was approved, judged so that they can be the monitor's reference."""

from collections.abc import Callable

from liftgate.analyses.monitor.watch import watched_slicings
from liftgate.dataset.loading.loaded import Loaded
from liftgate.errors import InputError, located
from liftgate.pipeline import Approved, judge_as_reference
from liftgate.schemas.integrations import SavedModel
from liftgate.schemas.options import TableOptions
from liftgate.schemas.result import Report

# They are read as the run's rows are, but by themselves, with their labels, and whatever their dates.
_OF_THE_RUN_ALONE = {
    *("reference", "max_drop", "rules", "min_rows", "confusion", "candidate", "max_drift", "mistakes"),
    *("time", "time_format", "every", "max_age", "window", "query", "param", "sheet"),
    *("labels", "labels_query", "id", "by_position", "allow_extra_labels"),
    *("champion", "champion_score", "champion_prediction", "champion_margin"),
    # Scored again by the model that is being judged, they would fall with it.
    *SavedModel.by_topic()[SavedModel.topic],
}


def judge_approved[AnyOptions: TableOptions](
    load: Callable[[AnyOptions], Loaded], options: AnyOptions
) -> Approved:
    kept = {name: getattr(options, name) for name in options.model_fields_set - _OF_THE_RUN_ALONE}
    if kept.get("label") == "":
        del kept["label"]
    own = type(options)(**kept | {"slice": watched_slicings(options)})
    with located("--reference"):
        return judge_as_reference(lambda: load(own), own)


def require_figures(approved: Report) -> Approved:
    if approved.verdict == "error":
        raise InputError("--reference is a run that ended in an error. Name one that has a verdict.")
    if approved.awaits_labels:
        raise InputError("--reference is a run that had no labels. Name one that has them.")
    return Approved(approved)
