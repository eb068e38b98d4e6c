"""What every format's reader hands on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from liftgate.reading.numbers import NumberStyle
from liftgate.reading.problems import Problems

CHUNK_ROWS = 1 << 20
Chunks = list[pd.DataFrame]


@dataclass(frozen=True)
class Table:
    """A table whose header is known and whose rows are yet to be read."""

    header: list[str]
    read: Callable[[dict[str, int], NumberStyle, Problems], Iterator[pd.DataFrame]]
    """Given each role's place in the header, yields frames with a column per role, indexed by line or row."""
    unit: str = "row"


def frame_of(rows: Sequence[Sequence[Any]], places: dict[str, int], numbers: Sequence[int]) -> pd.DataFrame:
    """Rows of Python values as a frame with a column for each role."""
    columns = {role: _column([row[place] for row in rows]) for role, place in places.items()}
    return pd.DataFrame(columns).set_axis(pd.Index(list(numbers), dtype="int64"))


def _column(cells: list[Any]) -> "pd.Series[Any]":
    kinds = set(map(type, cells))
    # A gap would turn whole numbers into floats, which cannot hold a long id.
    is_plain = kinds <= {float, type(None)} or (len(kinds) == 1 and kinds <= {int, bool, str})
    return pd.Series(cells, dtype=None if is_plain else object)
