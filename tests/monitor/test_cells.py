"""Each period's figures, against scikit-learn and against the gate's own."""

import numpy as np
import pytest
from samples import everything
from sklearn.metrics import recall_score, roc_auc_score

import liftgate
from liftgate.history.figures import pieces_of_result
from liftgate.statistics.design import SamplingDesign
from liftgate.statistics.monitoring.cells import summarise_cells
from liftgate.statistics.monitoring.watched import FALSE_FLAGS, FOUND, RANKING
from liftgate.statistics.sample import Sample

FIGURES = (RANKING, FOUND, FALSE_FLAGS)


def summaries(labels, scores, cells, size, design=None):
    sample = Sample([labels], [scores], None, design or SamplingDesign())
    return summarise_cells(sample, 0.5, FIGURES, [(cells, size)])[0]


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("score", ["score", "coarse", "mostly_zero"])
def test_values_are_scikit_learns_in_every_cell(score, is_weighted):
    rows = everything(1500)
    labels, scores, weights = rows["label"].to_numpy() == 1, rows[score].to_numpy(), rows["weight"].to_numpy()
    cells = np.random.default_rng(1).integers(1, 12, len(rows))
    # Cell 0 is empty, and cells 3 and 7 lack a class.
    cells[(cells == 3) & labels], cells[(cells == 7) & ~labels] = 4, 8
    design = SamplingDesign(weights, is_weighted=True) if is_weighted else None
    area, recall, false = summaries(labels, scores, cells, 12, design)
    assert [np.flatnonzero(one.size == 0).tolist() for one in (area, recall, false)] == [
        [0, 3, 7],
        [0, 3],
        [0, 7],
    ]
    for cell in np.flatnonzero(area.size):
        own = cells == cell
        how = {"sample_weight": weights[own] if is_weighted else None}
        flags = scores[own] >= 0.5
        assert area.value[cell] == pytest.approx(roc_auc_score(labels[own], scores[own], **how), abs=1e-12)
        assert recall.value[cell] == pytest.approx(recall_score(labels[own], flags, **how), abs=1e-12)
        assert false.value[cell] == pytest.approx(recall_score(~labels[own], flags, **how), abs=1e-12)


def test_a_run_and_a_window_of_the_same_rows_are_summarised_alike():
    rows = everything(800)
    [piece] = pieces_of_result(liftgate.evaluate(rows["label"], rows["coarse"], cutoff=0.5, independent=True))
    found = summaries(rows["label"].to_numpy() == 1, rows["coarse"].to_numpy(), np.zeros(800, int), 1)
    assert pytest.approx(piece.figures, rel=1e-9) == np.array(found)[:, :, 0].T


def test_counts_are_repeated_rows_and_copies_in_a_cluster_are_one():
    rows = everything(400)
    labels, scores, cells = rows["label"].to_numpy() == 1, rows["coarse"].to_numpy(), np.arange(400) % 3
    thrice = [np.repeat(column, 3) for column in (labels, scores, cells)]
    counts = np.full(400, 3.0)
    assert np.array(summaries(labels, scores, cells, 3, SamplingDesign(counts, counts))) == pytest.approx(
        np.array(summaries(*thrice, 3))
    )
    assert np.array(
        summaries(*thrice, 3, SamplingDesign(cluster=np.repeat(np.arange(400), 3)))
    ) == pytest.approx(np.array(summaries(labels, scores, cells, 3)))
