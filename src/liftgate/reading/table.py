"""What every format's reader hands on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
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
    is_text: bool = False
    """Whether its columns have no types, so that numbers may come as text, and a gap as an empty one."""


def frame_of(columns: dict[str, list[Any]], numbers: Sequence[int]) -> pd.DataFrame:
    """Python values by role, as a frame with these line or row numbers."""
    return pd.DataFrame({role: _column(cells) for role, cells in columns.items()}).set_axis(
        pd.Index(list(numbers), dtype="int64")
    )


def columns_of(rows: Sequence[Sequence[Any]], places: dict[str, int]) -> dict[str, list[Any]]:
    return {role: list(map(itemgetter(place), rows)) for role, place in places.items()}


def _column(cells: list[Any]) -> "pd.Series[Any]":
    kinds = set(map(type, cells))
    # A gap would turn whole numbers into floats, which cannot hold a long id.
    is_plain = kinds <= {float, type(None)} or (len(kinds) == 1 and kinds <= {int, bool, str})
    return pd.Series(cells, dtype=None if is_plain else object)
