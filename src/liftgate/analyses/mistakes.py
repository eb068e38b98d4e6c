"""The rows that the model got most wrong. They go to one file and to Python, and into no report."""

from typing import Any, Literal

import numpy as np

from liftgate.analyses.analysis import Analysis, Section
from liftgate.analyses.evaluation import Evaluation
from liftgate.dataset.dataset import Dataset
from liftgate.schemas.result import Mistake
from liftgate.statistics.arrays import Floats, Mask, Places


def applies(_dataset: Dataset, *, mistakes: int | None) -> bool:
    return mistakes is not None


def analyse(evaluation: Evaluation, *, mistakes: int) -> Section:
    find = _of_many_classes if evaluation.overall.is_multiclass else _of_two_classes
    return Section(mistakes=find(evaluation, mistakes))


def _worst(is_wrong: Mask, sureness: Floats | None, most: int) -> Places:
    """The wrong rows of which the model was surest. With no scores, the first ones."""
    rows = np.flatnonzero(is_wrong)
    return rows[:most] if sureness is None else rows[np.argsort(-sureness[rows], kind="stable")[:most]]


def _ids(dataset: Dataset, rows: Places) -> list[Any]:
    return dataset.column("id").iloc[rows].tolist()


def _of_two_classes(evaluation: Evaluation, most: int) -> list[Mistake]:
    dataset, flags = evaluation.dataset, evaluation.overall.model.flags
    is_positive, scores = dataset.sample.local.is_positive, dataset.sample.local.scores
    worst: dict[Literal["missed", "false alarm"], Places] = {
        "missed": _worst(is_positive & ~flags, None if scores is None else -scores, most),
        "false alarm": _worst(flags & ~is_positive, scores, most),
    }
    [positive], others = dataset.classes, [one for one in dataset.label_values if one not in dataset.classes]
    negative = others[0] if len(others) == 1 else f"not {positive}"
    return [
        Mistake(
            mistake=kind,
            id=name,
            label=positive if kind == "missed" else negative,
            prediction=negative if kind == "missed" else positive,
            score=None if scores is None else dataset.oriented(float(str(scores[row]))),
        )
        for kind, rows in worst.items()
        for row, name in zip(rows, _ids(dataset, rows), strict=True)
    ]


def _of_many_classes(evaluation: Evaluation, most: int) -> list[Mistake]:
    dataset = evaluation.dataset
    size = evaluation.overall.model.summary.rows
    labels, predictions = np.full((2, size), None, object)
    sureness = np.full(size, -np.inf) if dataset.has_scores else None
    for name, samples in dataset.classes.items():
        sample = samples.local
        labels[sample.is_positive], predictions[sample.flags] = name, name
        if sureness is not None and sample.scores is not None:
            np.copyto(sureness, sample.scores, where=sample.flags_at(None))
    rows = _worst(labels != predictions, sureness, most)
    return [
        Mistake(
            mistake="wrong class",
            id=name,
            label=labels[row],
            prediction=predictions[row],
            score=None
            if sureness is None or predictions[row] is None
            else dataset.oriented(float(sureness[row])),
        )
        for row, name in zip(rows, _ids(dataset, rows), strict=True)
    ]


ANALYSIS = Analysis("mistakes", analyse, applies)
