"""Labels or a champion that arrive apart from the predictions, matched to them by id."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import union_categoricals

from liftgate.dataset.loading.loaded import Loaded
from liftgate.dataset.parsing.ids import comparable
from liftgate.dataset.validation.checks import blame, chunk_ranges
from liftgate.schemas.options import Options
from liftgate.schemas.roles import kind_of


def join(
    predictions: Loaded, chunks: list[pd.DataFrame], other: Loaded, options: Options
) -> tuple[list[pd.DataFrame], int]:
    """The predictions' chunks with the other table's columns, and how many of its rows match none."""
    ours, theirs = comparable(*([chunk["id"] for chunk in table.chunks] for table in (predictions, other)))
    places = np.asarray(pc.fill_null(pc.index_in(pa.array(ours), pa.array(theirs), skip_nulls=True), -1))
    # A prediction with no match has the place -1, which marks the extra last element.
    is_used = np.zeros(len(theirs) + 1, bool)
    is_used[places] = True
    extra = ~is_used[:-1] & theirs.notna().to_numpy()
    if extra.any():
        # The later copies of a repeated id are reported as that, not as unmatched.
        extra &= ~theirs.duplicated().to_numpy()

    roles = [
        role for role in other.parts[0].columns if role != "id" and role not in predictions.parts[0].columns
    ]
    unmatched = (places < 0) & ours.notna().to_numpy()
    if "label" not in roles:
        blame(
            predictions, unmatched, "id", "has no row in --champion", "Score the same rows with both models."
        )
    elif not options.allow_unlabelled:
        remedy = "If those labels have not arrived yet, pass --allow-unlabelled to judge the rest."
        blame(predictions, unmatched, "id", "has no label", remedy)
    if not options.allow_extra_labels:
        remedy = "If that file covers more than was predicted, pass --allow-extra-labels."
        blame(other, extra, "id", "has no prediction", remedy)

    def concatenated(role: str) -> Any:
        by_chunk = [chunk[role] for chunk in other.chunks]
        return union_categoricals(by_chunk) if kind_of(role) == "class" else pd.concat(by_chunk).array

    columns = {role: concatenated(role) for role in roles}
    joined = [
        chunk.assign(
            **{role: pd.api.extensions.take(c, places[rows], allow_fill=True) for role, c in columns.items()}
        )
        for chunk, (_, _, rows) in zip(chunks, chunk_ranges(predictions), strict=True)
    ]
    return joined, int(extra.sum())
