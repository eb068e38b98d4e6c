"""The rows to judge, with an account of every one that is left out. One error lists all that is wrong."""

import pandas as pd

from liftgate.errors import InputError, located
from liftgate.reading.classes import Classes
from liftgate.reading.join import join
from liftgate.reading.load import Loaded
from liftgate.reading.problems import Problems, raise_problems
from liftgate.reading.roles import base_of
from liftgate.reading.validate import checked, faults
from liftgate.schemas.options import TableOptions
from liftgate.schemas.predictions import schema_of, size_check
from liftgate.schemas.result import Provenance
from liftgate.text import count, joined, percent

# A weight this far under the total is lost to rounding in a running sum.
_LEAST_WEIGHT = 1e-13


def valid_rows(
    loaded: Loaded, classes: dict[str, Classes], options: TableOptions
) -> tuple[list[pd.DataFrame], Provenance, list[str]]:
    """The chunks, where they came from, and a note on each kind of row that is left out."""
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

    read = labelled = sum(map(len, chunks))
    if options.allow_unlabelled:
        chunks = [chunk.dropna(subset="label") for chunk in chunks]
        labelled = sum(map(len, chunks))
    if options.drop_missing:
        needed = [role for role in chunks[0].columns if base_of(role) != "slice"]
        chunks = [chunk.dropna(subset=needed) for chunk in chunks]
    complete = sum(map(len, chunks))
    if not any(table.faults for table in problems):
        for role in {"weight", "count"} & set(chunks[0].columns):
            least = _LEAST_WEIGHT * sum(chunk[role].sum() for chunk in chunks) if role == "weight" else 0
            chunks = [chunk[chunk[role] > least] for chunk in chunks]
    chunks = list(filter(len, chunks))

    overall = Problems(str(loaded.origin.source), "row")
    if not chunks:
        found = (
            "every row counts for 0"
            if complete
            else "every row has a missing value"
            if labelled
            else "no row has a label yet"
        )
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
    left_out = {
        f"Labels cover {percent(labelled / read)} of the predictions: {read - labelled:,} of {read:,} have none yet. "
        "If one class's labels arrive sooner, the figures lean toward it.": read - labelled,
        f"Left out for having no prediction: {count(unmatched, 'row')} of the files that were joined.": unmatched,
        f"Left out for a missing value: {count(labelled - complete, 'row')} of {read:,}.": labelled
        - complete,
    }
    if weightless := complete - sum(map(len, chunks)):
        left_out[f"Left out for a weight or count of 0: {count(weightless, 'row')}."] = weightless
    return chunks, provenance, [note for note, rows in left_out.items() if rows]
