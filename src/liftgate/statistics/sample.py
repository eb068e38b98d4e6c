"""One model's rows, with what each counts for."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from liftgate.statistics.tally import Floats, Mask

Places = NDArray[np.integer[Any]]


@dataclass(frozen=True, repr=False)
class Design:
    """How the rows were gathered. With all three None, each is one independent observation."""

    mass: Floats | None = None
    """What each row counts for in every figure: its weight times its count."""
    count: Floats | None = None
    """How many independent observations each row stands for."""
    cluster: Places | None = None
    is_weighted: bool = False

    @property
    def is_simple(self) -> bool:
        """Whether each class's total is also its number of independent observations."""
        return self.cluster is None and not self.is_weighted

    def take(self, places: Places | Mask) -> "Design":
        mass, count, cluster = (
            None if c is None else c[places] for c in (self.mass, self.count, self.cluster)
        )
        return Design(mass, count, cluster, self.is_weighted)  # type: ignore[arg-type]

    def observations(self, chosen: Mask) -> int:
        return int(np.count_nonzero(chosen) if self.count is None else self.count[chosen].sum())


@dataclass(frozen=True, repr=False)
class Sample:
    """Labels with scores, flags or both, in chunks. A higher score always means positive."""

    positive: list[Mask]
    score: list[Floats] | None
    flagged: list[Mask] | None
    design: Design = field(default_factory=Design)

    @cached_property
    def is_positive(self) -> Mask:
        return np.asarray(whole(self.positive))

    @cached_property
    def scores(self) -> Floats | None:
        return None if self.score is None else whole(self.score)

    @cached_property
    def flags(self) -> Mask | None:
        return None if self.flagged is None else whole(self.flagged)

    def take(self, places: Places) -> "Sample":
        score, flagged = (
            None if column is None else [column.take(places)] for column in (self.scores, self.flags)
        )
        return Sample([self.is_positive.take(places)], score, flagged, self.design.take(places))  # type: ignore[arg-type]


def whole(chunks: list[Any]) -> Any:
    return chunks[0] if len(chunks) == 1 else np.concatenate(chunks)
