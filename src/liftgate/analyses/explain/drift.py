"""Which of the columns, the scores and the flag rate have moved since the reference."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from liftgate.analyses.analysis import Section
from liftgate.analyses.explain.contrast import Contrast
from liftgate.analyses.explain.traffic import Traffic
from liftgate.dataset.dataset import Dataset
from liftgate.dataset.roles.explained import EVERY_COLUMN
from liftgate.history.profiles import FLAGS, SCORES, TOP_SCORES
from liftgate.reporting.drift import FLAG_RATE, about_drift, moved_columns
from liftgate.schemas.findings import info, warning
from liftgate.schemas.options import TableOptions
from liftgate.schemas.result import FLAG_NAMES, Drift, Finding, OneOf, Range, Share
from liftgate.schemas.roles import base_of, named
from liftgate.sources.header import same_name
from liftgate.statistics.arrays import in_threads
from liftgate.statistics.drift.distance import LEAST_DISTANCE, Shift, shift_of
from liftgate.statistics.drift.settled import without_changes
from liftgate.text import listing

_FALSE_REPORTS = 0.05
_MOST_TOLD = 3


class Drifted(NamedTuple):
    section: Section
    unmeasured: str | None = None
    """Why some drift is not known."""
    shifts: Mapping[str, Shift] = {}
    """By role."""


def analyse(dataset: Dataset, traffic: Traffic, contrast: Contrast, options: TableOptions) -> Drifted:
    if not contrast.reference:
        return Drifted(Section(), "There is no reference yet to measure drift from.")
    shifts = shifts_of(dataset, traffic, contrast, options)
    drift = {_name_of(role, dataset): _as_reported(role, one.drift, dataset) for role, one in shifts.items()}
    gaps = list(_on_gaps(dataset, traffic, contrast, set(shifts), options))
    section = Section([*_on_moved(drift), *gaps], drift=drift, drift_of=contrast.words if drift else None)
    return Drifted(section, gaps[0].text if gaps else None, shifts)


def shifts_of(
    dataset: Dataset, traffic: Traffic, contrast: Contrast, options: TableOptions
) -> dict[str, Shift]:
    """By role, for each feature that the reference has too."""
    reference = {role: [one[role] for one in contrast.reference if role in one] for role in traffic.features}
    if FLAGS in reference:
        # Flags for one class say nothing of predictions among many.
        is_binary = traffic.features[FLAGS].names == FLAG_NAMES
        reference[FLAGS] = [
            one for one in reference[FLAGS] if (set(one.names) == set(FLAG_NAMES)) == is_binary
        ]
    roles, design = [role for role in reference if reference[role]], traffic.design_of(contrast.present)

    def shift(role: str) -> Shift:
        periods = reference[role]
        if not options.reference:
            periods = without_changes(periods, options.key_of, min(LEAST_DISTANCE, options.max_drift or 1))
        feature, chance = traffic.feature(role, contrast.present), _FALSE_REPORTS / len(roles)
        tail = (1 - options.confidence) / 2
        return shift_of(
            _name_of(role, dataset), feature, design, periods, options.key_of, chance, tail, role == FLAGS
        )

    return dict(zip(roles, in_threads(shift, roles, len(traffic.periods)), strict=True))


def _name_of(role: str, dataset: Dataset) -> str:
    columns = dataset.provenance.columns
    name = FLAG_RATE if role == FLAGS else columns.get(role, role.removeprefix("explain:"))
    is_taken = base_of(role) != "explain" and name in dataset.features
    return f"({name})" if is_taken else name


def _as_reported(role: str, drift: Drift, dataset: Dataset) -> Drift:
    if role not in (SCORES, TOP_SCORES):
        return drift.model_copy(update={"of": "flags"}) if role == FLAGS else drift

    def on_own_scale(share: Share) -> Share:
        where = share.where
        if not dataset.is_negated:
            return share
        if isinstance(where, OneOf):
            values: list[str | None] = [f"{dataset.oriented(float(one)):.12g}" for one in where.values if one]
            return share.model_copy(update={"where": OneOf(column=where.column, values=values)})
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
    dataset: Dataset, traffic: Traffic, contrast: Contrast, measured: set[str], options: TableOptions
) -> Iterator[Finding]:
    """Whatever should have been compared and was not. A ceiling on drift cannot pass while there is any."""
    known = {role for profile in contrast.reference for role in profile}

    def is_named(name: str) -> bool:
        return any(same_name(name, given) for given in options.explain)

    def is_here(name: str) -> bool:
        """In any role: approved predictions are read without ids or times, and so have searched those too."""
        return any(same_name(name, one) for one in (*dataset.provenance.columns.values(), *dataset.skipped))

    lost = [
        name
        for name in named(known, "explain")
        if (is_named(name) or EVERY_COLUMN in options.explain) and not is_here(name)
    ]
    lost += [
        _name_of(role, dataset) for role in (SCORES, TOP_SCORES) if role in known - traffic.features.keys()
    ]
    if lost:
        yield warning("columns_gone", f"In the reference, and absent now: {listing(sorted(lost))}.")

    added = [
        role for role, one in traffic.features.items() if role not in measured and not one.is_missing().all()
    ]
    if added:
        names = [_name_of(role, dataset) for role in added]
        text = f"No drift is known for {listing(names)}, since the reference has no summary to compare with."
        yield info("drift_not_measured", text, "It must be judged with the same columns and options.")
    unread = [name for name in dataset.skipped if is_named(name) or f"explain:{name}" in known]
    # A column that comes with the labels is missing wherever they are.
    late = [
        name
        for name, one in dataset.features.items()
        if one.kind != "date" and f"explain:{name}" not in traffic.features
    ]
    for names, why in (
        (unread, "which look like ids or free text"),
        (late, "which come with the labels, and some are not in"),
    ):
        if names:
            yield info("drift_not_measured", f"No drift is known for {listing(names)}, {why}.")
