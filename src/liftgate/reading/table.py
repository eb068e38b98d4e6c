"""What every format's reader hands on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pandas as pd

from liftgate.reading.numbers import NumberStyle
from liftgate.reading.problems import Problems

CHUNK_ROWS = 1 << 20


@dataclass(frozen=True)
class Table:
    """A table whose header is known and whose rows are yet to be read."""

    header: list[str]
    read: Callable[[dict[str, int], NumberStyle, Problems], Iterator[pd.DataFrame]]
    """Given each role's place in the header, yields frames with a column per role, indexed by line or row."""
    unit: str = "row"
