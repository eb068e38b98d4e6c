"""A profile: the histograms of some rows' scores, flags and columns, by role."""

from functools import cache

from pydantic import TypeAdapter

from liftgate.history.figures import has_steady_flags
from liftgate.schemas.result import FLAG_NAMES, Histogram, Report
from liftgate.statistics.drift.histograms import histogram_of_sketch

Profile = dict[str, Histogram]
SCORES, TOP_SCORES, FLAGS = "score", "top_score", "flag"


@cache
def _adapter() -> TypeAdapter[Profile]:
    return TypeAdapter(Profile)


def as_json(profile: Profile) -> str:
    return _adapter().dump_json(profile, exclude_defaults=True).decode()


def from_json(text: str) -> Profile:
    return _adapter().validate_json(text)


def for_reports(profile: Profile) -> Profile:
    """A digest of a rare value could be matched with a guess."""
    return {role: one.model_copy(update={"unnamed": {}}) for role, one in profile.items()}


def profile_of_result(report: Report) -> Profile:
    """Its own, or else what its sketch of the scores and its confusion matrix amount to."""
    if report.profile or not (report.scores and report.confusion and report.rows):
        return report.profile
    cells, size = report.confusion, sum((report.effective_rows or {"": report.rows}).values())
    counts = [cells.fn + cells.tn, cells.tp + cells.fp, 0]
    flags = Histogram(kind="category", names=list(FLAG_NAMES), counts=counts, size=size)
    scores = {SCORES: histogram_of_sketch(report.scores, report.rows, size)}
    return scores | {FLAGS: flags} if has_steady_flags(report) else scores
