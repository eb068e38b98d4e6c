"""Which of the columns, the scores and the flag rate have moved since the reference."""

from collections.abc import Iterator
from typing import NamedTuple

from liftgate.analyses.analysis import Section
from liftgate.analyses.explain.contrast import Contrast
from liftgate.analyses.explain.traffic import Traffic
from liftgate.dataset.dataset import Dataset
from liftgate.dataset.roles.explained import EVERY_COLUMN
from liftgate.history.profiles import FLAGS, SCORES
from liftgate.reporting.drift import FLAG_RATE, about_drift, moved_columns
from liftgate.schemas.findings import info, warning
from liftgate.schemas.options import TableOptions
from liftgate.schemas.result import Drift, Finding, Range, Share
from liftgate.statistics.arrays import in_threads
from liftgate.statistics.drift.distance import Shift, shift_of
from liftgate.text import listing

_FALSE_REPORTS = 0.05
_MOST_TOLD = 3


class Drifted(NamedTuple):
    section: Section
    shifts: dict[str, Shift]
    """By role."""
    unmeasured: str | None = None
    """Why some drift is not known."""


def analyse(dataset: Dataset, traffic: Traffic, contrast: Contrast, options: TableOptions) -> Drifted:
    if not contrast.reference:
        reason = "There is no reference yet to measure drift from."
        return Drifted(Section(), {}, reason)
    reference = {role: [one[role] for one in contrast.reference if role in one] for role in traffic.features}
    roles, design = [role for role in reference if reference[role]], traffic.design_of(contrast.present)

    def shift(role: str) -> Shift:
        feature, chance = traffic.feature(role, contrast.present), _FALSE_REPORTS / len(roles)
        tail = (1 - options.confidence) / 2
        name = _name_of(role, dataset)
        return shift_of(name, feature, design, reference[role], options.key_of, chance, tail, role == FLAGS)

    shifts = dict(zip(roles, in_threads(shift, roles, len(traffic.periods)), strict=True))
    drift = {_name_of(role, dataset): _as_reported(role, one.drift, dataset) for role, one in shifts.items()}
    gaps = list(_on_gaps(dataset, traffic, contrast, options))
    section = Section([*_on_moved(drift), *gaps], drift=drift, drift_of=contrast.words if drift else None)
    return Drifted(section, shifts, str(gaps[0]) if gaps else None)


def _name_of(role: str, dataset: Dataset) -> str:
    columns = dataset.provenance.columns
    name = FLAG_RATE if role == FLAGS else columns.get(role, role.removeprefix("explain:"))
    is_taken = role in (FLAGS, SCORES) and name in dataset.features
    return f"({name})" if is_taken else name


def _as_reported(role: str, drift: Drift, dataset: Dataset) -> Drift:
    if role != SCORES:
        return drift.model_copy(update={"of": "flags"}) if role == FLAGS else drift

    def on_own_scale(share: Share) -> Share:
        where = share.where
        if not (dataset.is_negated and isinstance(where, Range)):
            return share
        low, high = (None if end is None else dataset.oriented(float(end)) for end in (where.high, where.low))
        return share.model_copy(update={"where": Range(column=where.column, low=low, high=high)})

    bins = [on_own_scale(share) for share in drift.bins[:: -1 if dataset.is_negated else 1]]
    return drift.model_copy(
        update={"of": "scores", "change": drift.change and on_own_scale(drift.change), "bins": bins}
    )


def _on_moved(drift: dict[str, Drift]) -> Iterator[Finding]:
    moved = moved_columns(drift)
    columns = [name for name in moved if drift[name].of == "column"]
    action = "Check the source of that column. If the change is real, the model may need training again."
    for place, name in enumerate(columns[:_MOST_TOLD]):
        yield warning("drift", about_drift(name, drift[name]), "" if place else action)
    if rest := columns[_MOST_TOLD:]:
        yield warning("drift", f"These have moved as well: {listing(rest)}.")
    if outputs := [about_drift(name, drift[name]) for name in moved if name not in columns]:
        yield warning("output_drift", " ".join(outputs))


def _on_gaps(
    dataset: Dataset, traffic: Traffic, contrast: Contrast, options: TableOptions
) -> Iterator[Finding]:
    known = {role for profile in contrast.reference for role in profile}
    added = [
        role
        for role, one in traffic.features.items()
        if role not in {*known, FLAGS} and not one.is_missing().all()
    ]
    if unknown := [_name_of(role, dataset) for role in added]:
        yield info(
            "drift_not_measured",
            f"The reference has no summary of {listing(unknown)}, so their drift is not known.",
            "Judge its rows again with these options, or name them with --reference.",
        )
    gone = [
        role.removeprefix("explain:") for role in sorted(known - {SCORES, FLAGS} - traffic.features.keys())
    ]
    is_asked_for = [name for name in gone if {EVERY_COLUMN, name} & set(options.explain)]
    # One that comes with the labels is not compared until they are all in.
    if lost := [
        name for name in is_asked_for if name not in dataset.features or dataset.features[name].kind == "date"
    ]:
        yield warning(
            "columns_gone", f"In the reference, but now absent or of another kind: {listing(lost)}."
        )
