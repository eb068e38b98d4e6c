"""The rows of a run, with their meaning settled."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import Enum
from typing import Any, NamedTuple

import pandas as pd

from liftgate.dataset.groupings import Grouping
from liftgate.dataset.unused.repeats import Repeats
from liftgate.execution.partitions import Partitions
from liftgate.schemas.findings import Assumption
from liftgate.schemas.result import Finding, Provenance
from liftgate.statistics.arrays import Floats, Mask
from liftgate.statistics.features import Feature
from liftgate.statistics.sample import Sample

ColumnChunks = list["pd.Series[Any]"]


class Task(Enum):
    BINARY = "binary"
    """One class is judged against the rest."""
    MULTICLASS = "multiclass"
    """Each class is."""

    @property
    def is_multiclass(self) -> bool:
        return self is Task.MULTICLASS


class Agreement(NamedTuple):
    """How the predicted classes agree with the labels, over many classes."""

    pooled: Partitions[Sample]
    """Every row as a positive, which is flagged when its class is right."""
    matrix: Floats
    """A row for each class, with a column for each and a last one for predictions that are no class."""


@dataclass(frozen=True, repr=False)
class Dataset:
    """Columns by role, aligned: row i of a partition is the same row in every sample, column and slice."""

    task: Task
    classes: dict[str, Partitions[Sample]]
    """The model's labels, scores, flags, weights and clusters: for the positive class, or for each of many."""
    provenance: Provenance
    has_scores: bool
    agreement: Agreement | None = None
    champion: Partitions[Sample] | None = None
    candidates: dict[str, Partitions[Sample]] = field(default_factory=dict)
    columns: dict[str, Partitions[ColumnChunks]] = field(default_factory=dict)
    """By role and in chunks, each column that no sample holds: "id", "time", "slice:region" and so on."""
    slices: dict[str, Grouping] = field(default_factory=dict)
    features: dict[str, Feature] = field(default_factory=dict)
    """The columns to explain by, on one machine."""
    skipped: dict[str, Feature | None] = field(default_factory=dict)
    """Those that hold ids or free text, each with which rows have a value, if it was read."""
    with_unlabelled: "Dataset | None" = None
    """Where some rows have no label yet: those and the judged ones together."""
    is_labelled: Mask | None = None
    """In such a dataset, which rows have a label. The others count as negative in its samples."""

    is_on_dask: bool = False
    is_negated: bool = False
    """Whether the scores are the model's own times −1, so that a higher one means positive."""
    is_from_estimator: bool = False
    """Whether an estimator, and not the user, said what its outputs mean."""
    label_values: list[str] = field(default_factory=list)
    coverage: float | None = None
    """The share of rows that have a label, where some may lack one."""
    repeats: Repeats | None = None
    window: tuple[datetime, datetime] | None = None
    """The span of time that the source was asked for. Its rows may lie outside it."""
    assumptions: list[Assumption] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @property
    def has_labels(self) -> bool:
        return "label" in self.provenance.columns

    @property
    def has_binary_scores(self) -> bool:
        return self.has_scores and not self.task.is_multiclass

    @property
    def sample(self) -> Partitions[Sample]:
        """The model's rows, in a binary task."""
        [sample] = self.classes.values()
        return sample

    def column(self, role: str) -> "pd.Series[Any]":
        """One of `columns` in one piece, on one machine. Its index is each row's line or place in its file."""
        return pd.Series(pd.concat(self.columns[role].local))

    def oriented(self, score: float) -> float:
        """From the model's own scale to the one on which higher means positive, or back."""
        return (-score if self.is_negated else score) + 0.0

    def for_ranking_only(self) -> "Dataset":
        """A dataset that is ranked in half the memory, and no longer tells which row has which score."""
        return replace(
            self, classes={name: own.map(Sample.for_ranking_only) for name, own in self.classes.items()}
        )
