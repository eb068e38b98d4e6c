"""The rows to judge, with an account of every one that is left out. One error lists all that is wrong."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from liftgate.dataset.labels.classes import Classes
from liftgate.dataset.loading.loaded import Loaded
from liftgate.dataset.validation.checks import checked, fault_of
from liftgate.dataset.validation.join import join
from liftgate.errors import InputError, NoLabelsError, located
from liftgate.execution.partitions import Partitions
from liftgate.schemas.options import TableOptions
from liftgate.schemas.predictions import MAX_COUNT, age_check, size_check
from liftgate.schemas.result import Provenance
from liftgate.schemas.roles import NEVER_DROPS, base_of
from liftgate.sources.problems import Problems, raise_problems
from liftgate.sources.table import Chunks
from liftgate.statistics.arrays import Mask, Places, in_threads
from liftgate.text import count, joined, quoted

# A float counts exactly up to 9e15.
MAX_OBSERVATIONS = 4 * 10**15


class _CheckSummary(NamedTuple):
    """What checking one partition showed. It is small enough to send back from a worker."""

    problems: list[Problems]
    unmatched: int
    """How many rows of the labels or the champion have no prediction."""
    has_recent_row: bool


class _Checked(NamedTuple):
    chunks: Chunks
    summary: _CheckSummary


class _RowCounts(NamedTuple):
    """The rows that are left after each reason to leave some out."""

    read: int
    labelled: int
    complete: int
    judged: int
    observations: int


class _Filtered(NamedTuple):
    read: Chunks
    kept: list[Mask] | None
    """For each chunk, the rows to judge. None if that is all of them."""
    counts: _RowCounts


@dataclass(frozen=True, repr=False)
class Rows:
    read: Partitions[Chunks]
    judged: Partitions[Chunks]
    provenance: Provenance
    weightless: int
    """How many rows were left out for a weight or count of 0."""
    _filtered: Partitions[_Filtered]
    _with_judged: list[int]
    with_unlabelled: "Rows | None" = None
    """The rows that would be judged if all had labels, where some have none."""

    @property
    def judged_mask(self) -> Mask | None:
        """On one machine, which of the rows that were read are judged. None if all are."""
        kept = self._filtered.local.kept
        return None if kept is None else np.concatenate(kept)

    def of_judged(self, values: Partitions[Places]) -> Partitions[Places]:
        """From a value for every row that was read to one for every row that is judged."""
        return values.map(_where_kept, self._filtered).select(self._with_judged)


def valid_rows(loaded: Loaded, classes: dict[str, Classes], options: TableOptions) -> Rows:
    _refuse_empty(loaded)
    partitions = loaded.partitions.map(_checked, classes, options)
    summaries: list[_CheckSummary] = partitions.collect(lambda partition: partition.summary)
    problems = [table for summary in summaries for table in summary.problems]
    columns = {
        role: name for table in (*loaded.tables[1:], loaded) for role, name in table.parts[0].columns.items()
    }
    overall = Problems(str(loaded.origin.source), "row")
    if options.max_age and "time" in columns and not any(summary.has_recent_row for summary in summaries):
        fault, remedy = fault_of(age_check(options.max_age, options))
        overall.add(f"{quoted(columns['time'])} {fault}", remedy)

    has_faults = any(table.faults for table in problems)
    filtered = partitions.map(_filter, has_faults, options)
    by_partition: list[_RowCounts] = filtered.collect(lambda partition: partition.counts)
    left = _RowCounts(*map(sum, zip(*by_partition, strict=True)))
    _check_size(left, overall, options)
    try:
        raise_problems([*problems, overall])
    except InputError as error:
        is_only_fault = not (left.labelled or has_faults) and len(overall.faults) == 1
        raise (error.as_kind(NoLabelsError) if is_only_fault else error) from None

    provenance = Provenance(
        **dict(loaded.origin),
        labels=loaded.labels.origin if loaded.labels else None,
        champion=loaded.champion.origin if loaded.champion else None,
        model=loaded.model,
        period=loaded.period,
        columns=columns,
        rows_excluded=loaded.excluded,
        rows_dropped=left.labelled - left.complete,
        rows_unlabelled=left.read - left.labelled,
        labels_unmatched=sum(summary.unmatched for summary in summaries),
    )
    rows = _rows(filtered, by_partition, provenance)
    if provenance.rows_unlabelled and not loaded.on_dask:
        every = partitions.map(_filter, has_faults, options, True)
        return replace(rows, with_unlabelled=_rows(every, [every.local.counts], provenance))
    return rows


def _rows(filtered: Partitions[_Filtered], by_partition: list[_RowCounts], provenance: Provenance) -> Rows:
    left = _RowCounts(*map(sum, zip(*by_partition, strict=True)))
    filtered = filtered.select(place for place, counts in enumerate(by_partition) if counts.read)
    with_judged = np.flatnonzero([counts.judged for counts in by_partition if counts.read]).tolist()
    read: Partitions[Chunks] = filtered.map(lambda partition: partition.read)
    judged = read if left.judged == left.read else filtered.select(with_judged).map(_judged)
    return Rows(read, judged, provenance, left.complete - left.judged, filtered, with_judged)


def _refuse_empty(loaded: Loaded) -> None:
    for table in loaded.tables:
        if not table.rows:
            raise_problems(part.problems for each in loaded.tables for part in each.parts)
            with located(table.origin.source):
                if table.excluded:
                    raise InputError(
                        f"--where keeps none of its {count(table.excluded, 'row')}. Check the value."
                    )
                values = joined([f"{name} = {value}" for name, value in table.origin.parameters.items()])
                finding = f"there are no rows for {values}" if values else "there are no rows"
                raise InputError(f"{finding}. Check the step that writes them.")


def _checked(partition: Loaded, classes: dict[str, Classes], options: TableOptions) -> _Checked:
    tables = in_threads(lambda table: checked(table, classes, options), partition.tables, partition.rows)
    predictions, *others = tables
    chunks, unmatched = predictions.chunks, 0
    for other in others:
        chunks, extra = join(predictions, chunks, other, options)
        unmatched += extra
    has_recent_row = False
    if options.max_age and chunks and "time" in chunks[0]:
        is_recent = age_check(options.max_age, options)
        has_recent_row = any(is_recent(chunk["time"]).check_passed for chunk in chunks)
    problems = [part.problems for table in tables for part in table.parts]
    return _Checked(chunks, _CheckSummary(problems, unmatched, has_recent_row))


def _filter(
    partition: _Checked, has_faults: bool, options: TableOptions, keeps_unlabelled: bool = False
) -> _Filtered:
    # Python's integers, since a sum of counts could overflow NumPy's.
    kept, totals = [], np.zeros(len(_RowCounts._fields), object)
    for chunk in partition.chunks:
        # Takes no memory until a row is left out.
        mask, sizes = np.broadcast_to(True, len(chunk)), [len(chunk)]
        checked_columns = chunk.drop(columns="label") if keeps_unlabelled else chunk
        for conditions in _conditions_to_keep(checked_columns, has_faults, options):
            for holds in conditions:
                mask = mask & holds.to_numpy()
            sizes.append(int(np.count_nonzero(mask)) if conditions else sizes[-1])
        observations = int(chunk["count"][mask].clip(0, MAX_COUNT).sum()) if "count" in chunk else sizes[-1]
        totals += [*sizes, observations]
        kept.append(mask)
    counts = _RowCounts(*totals)
    return _Filtered(partition.chunks, kept if counts.judged < counts.read else None, counts)


def _conditions_to_keep(
    chunk: pd.DataFrame, has_faults: bool, options: TableOptions
) -> list[list["pd.Series[bool]"]]:
    """What a row needs to count as labelled, as complete and as judged, in the order of `_RowCounts`."""
    labelled, complete, weighted = [], [], []
    if options.allow_unlabelled and "label" in chunk:
        labelled = [chunk["label"].notna()]
    if options.drop_missing:
        complete = [chunk[role].notna() for role in chunk.columns if base_of(role) not in NEVER_DROPS]
    # In a table with faults, weights and counts may be anything.
    if not has_faults:
        weighted = [chunk[role] > 0 for role in ("weight", "count") if role in chunk]
    return [labelled, complete, weighted]


def _judged(partition: _Filtered) -> Chunks:
    if partition.kept is None:
        return partition.read
    # The columns to explain by stay as they were read, since they may be many.
    roles = [role for role in partition.read[0].columns if base_of(role) != "explain"]
    return [
        chunk.loc[mask, roles]
        for chunk, mask in zip(partition.read, partition.kept, strict=True)
        if mask.any()
    ]


def _where_kept(values: Places, partition: _Filtered) -> Places:
    return values if partition.kept is None else values[np.concatenate(partition.kept)]


def _check_size(left: _RowCounts, overall: Problems, options: TableOptions) -> None:
    if not left.judged:
        if not left.labelled:
            finding = "no row has a label yet"
        elif not left.complete:
            finding = "every row has a missing value"
        else:
            finding = "every row counts for 0"
        overall.add(finding, "Check the steps that write the predictions and the labels.")
    elif left.observations > MAX_OBSERVATIONS:
        overall.add(
            f"the counts add up to over {MAX_OBSERVATIONS:g}", "If they are weights, name them with --weight."
        )
    elif options.min_rows > 1:
        is_enough = size_check(options)
        # A row with a count stands for that many, and a table with no columns takes no memory.
        if not is_enough(pd.DataFrame(index=range(left.observations))).check_passed:
            fault, remedy = fault_of(is_enough)
            overall.add(f"{fault}: {left.observations:,}", remedy)
