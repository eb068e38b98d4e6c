"""The rows to judge, with an account of every one that is left out. One error lists all that is wrong."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from liftgate.errors import InputError, located
from liftgate.reading.classes import Classes
from liftgate.reading.join import join
from liftgate.reading.load import Loaded
from liftgate.reading.problems import Problems, raise_problems
from liftgate.reading.roles import NEVER_DROPS, base_of
from liftgate.reading.validate import checked, faults
from liftgate.schemas.options import TableOptions
from liftgate.schemas.predictions import schema_of, size_check
from liftgate.schemas.result import Provenance
from liftgate.statistics.tally import Mask
from liftgate.text import count, joined, percent

# A weight this far under the total is lost to rounding in a running sum.
_LEAST_WEIGHT = 1e-13


@dataclass(frozen=True, repr=False)
class Rows:
    chunks: list[pd.DataFrame]
    """The rows to judge."""
    read: list[pd.DataFrame]
    kept: list[Mask]
    """All the rows, and which of them are judged."""
    provenance: Provenance
    notes: list[str]


def valid_rows(loaded: Loaded, classes: dict[str, Classes], options: TableOptions) -> Rows:
    ours, *others = tables = [checked(table, classes, options) for table in loaded.tables]
    problems = [part.problems for table in tables for part in table.parts]
    for table in tables:
        if not table.chunks:
            raise_problems(problems)
            with located(table.origin.source):
                values = joined([f"{name} = {value}" for name, value in table.origin.parameters.items()])
                raise InputError(
                    f"there are no rows{f' for {values}' * bool(values)}. Check the step that writes them."
                )
    chunks, unmatched = ours.chunks, 0
    for other in others:
        chunks, extra = join(ours, chunks, other, options)
        unmatched += extra

    every, kept = chunks, [np.ones(len(chunk), bool) for chunk in chunks]

    def keep(holds: Callable[[pd.DataFrame], Any]) -> int:
        for mask, chunk in zip(kept, every, strict=True):
            mask &= np.asarray(holds(chunk))
        return sum(map(np.count_nonzero, kept))

    read = sum(map(len, chunks))
    labelled = keep(lambda chunk: chunk["label"].notna()) if options.allow_unlabelled else read
    needed = [role for role in chunks[0].columns if base_of(role) not in NEVER_DROPS]
    complete = keep(lambda chunk: chunk[needed].notna().all(axis=1)) if options.drop_missing else labelled
    if not any(table.faults for table in problems):
        if "weight" in chunks[0]:
            least = _LEAST_WEIGHT * sum(chunk["weight"].sum() for chunk in chunks)
            keep(lambda chunk: chunk["weight"] > least)
        if "count" in chunks[0]:
            keep(lambda chunk: chunk["count"] > 0)
    chunks = [
        chunk if mask.all() else chunk[mask] for chunk, mask in zip(every, kept, strict=True) if mask.any()
    ]

    overall = Problems(str(loaded.origin.source), "row")
    if not chunks:
        found = "every row has a missing value" if labelled else "no row has a label yet"
        if complete:
            found = "every row counts for 0"
        overall.add(found, "Check the steps that write the predictions and the labels.")
    elif options.min_rows > 1:
        rows = int(
            sum(chunk["count"].clip(0, 1e15).sum() if "count" in chunk else len(chunk) for chunk in chunks)
        )
        for _, check, _ in faults(schema_of({}, whole=size_check(options)), pd.DataFrame(index=range(rows))):
            overall.add(f"{check.name}: {rows:,}", str(check.description))
    raise_problems([*problems, overall])

    provenance = Provenance(
        **dict(loaded.origin),
        labels=loaded.labels and loaded.labels.origin,
        champion=loaded.champion and loaded.champion.origin,
        columns={role: name for table in (*others, ours) for role, name in table.parts[0].columns.items()},
        rows_dropped=labelled - complete,
        rows_unlabelled=read - labelled,
        labels_unmatched=unmatched,
    )
    return Rows(
        chunks, every, kept, provenance, _left_out(provenance, read, complete - sum(map(len, chunks)))
    )


def _left_out(account: Provenance, read: int, weightless: int) -> list[str]:
    notes = []
    if waiting := account.rows_unlabelled:
        notes.append(
            f"Labels cover {percent((read - waiting) / read)} of the predictions: {waiting:,} of {read:,} have none "
            "yet. If one class's labels arrive sooner, the figures lean toward it."
        )
    if extra := account.labels_unmatched:
        notes.append(
            f"Left out for having no prediction: {count(extra, 'row')} of the files that were joined."
        )
    if dropped := account.rows_dropped:
        notes.append(f"Left out for a missing value: {count(dropped, 'row')} of {read:,}.")
    if weightless:
        notes.append(f"Left out for a weight or count of 0: {count(weightless, 'row')}.")
    return notes
