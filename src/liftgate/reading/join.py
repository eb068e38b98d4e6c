"""Labels that arrive apart from the predictions, matched to them by id."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import union_categoricals

from liftgate.reading.ids import comparable
from liftgate.reading.load import Loaded
from liftgate.reading.validate import blame, spans
from liftgate.schemas.options import Options


def join_labels(predictions: Loaded, labels: Loaded, options: Options) -> tuple[list[pd.DataFrame], int]:
    """The predictions' chunks with their labels, null where there is none, and how many labels match no row."""
    ours, theirs = comparable(*([chunk["id"] for chunk in table.chunks] for table in (predictions, labels)))
    matches = pc.index_in(pa.array(ours), pa.array(theirs), skip_nulls=True)
    places = np.asarray(pc.fill_null(matches, -1))

    is_used = np.zeros(len(theirs) + 1, bool)
    is_used[places] = True
    extra = ~is_used[:-1] & theirs.notna().to_numpy()
    if extra.any():
        # The later copies of a repeated id are reported as that, not as unmatched.
        extra &= ~theirs.duplicated().to_numpy()
    if not options.allow_unlabelled:
        remedy = "If those labels have not arrived yet, pass --allow-unlabelled to judge the rest."
        blame(predictions, (places < 0) & ours.notna().to_numpy(), "id", "has no label", remedy)
    if not options.allow_extra_labels:
        remedy = "If the labels cover more than was predicted, pass --allow-extra-labels."
        blame(labels, extra, "id", "has no prediction", remedy)

    every_label = union_categoricals([chunk["label"] for chunk in labels.chunks])
    joined = [
        chunk.assign(label=every_label.take(places[span], allow_fill=True))
        for _, chunk, span in spans(predictions)
    ]
    return joined, int(extra.sum())
