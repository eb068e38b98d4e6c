"""How often segments, drift and estimates are wrong, and how often they are found. Exits 1 if a target is missed.

python benchmarks/simulate_explain.py > docs/explain-simulation.md
"""

import argparse
import sys
import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np
from scipy import special
from sklearn.metrics import roc_auc_score
from tables import DISTANCE, World, is_planted, rows_of
from timing import missed, print_header, print_row, write

import liftgate

NO_SEGMENT = {
    "Nothing varies": World(),
    "Prevalence varies by column": World(prevalence_varies=True),
    "A right model with one strong feature": World(is_fitted=True),
    "Skewed, tied and missing values, and rare categories": World(is_messy=True),
    "Weights": World(has_weights=True),
    "Clusters of 20 rows": World(has_clusters=True),
    "A champion that is as good": World(has_champion=True),
    "Five classes, some harder than others": World(classes=5),
}
PLANTED = {
    "Noise for scores": World(fault="noise"),
    "Scores two standard deviations too low": World(fault="low"),
    "One score for all": World(fault="flat"),
    "Noise, with weights": World(fault="noise", has_weights=True),
    "Noise, with clusters": World(fault="noise", has_clusters=True),
    "Noise, with five classes": World(fault="noise", classes=5),
}
TARGETS = {10_000: 0.6, 25_000: 0.95}


def each(function, runs, *arguments):
    """The function's outcome for each of so many seeds, which are set by its arguments."""
    first = zlib.crc32(repr(arguments).encode())
    with ProcessPoolExecutor() as pool:
        return np.array(list(pool.map(partial(function, *arguments), range(first, first + runs))), float)


def reports_a_segment(world, rows, seed):
    return bool(liftgate.evaluate(world.draw(rows, seed), **world.options).segments)


def reports_a_fall(rows, seed):
    """The whole model gets worse, so no segment is to blame."""
    before, after = World().draw(rows, seed), World().draw(rows, seed + 10**6)
    after["score"] = special.expit(special.logit(after["score"]) - 0.5 * DISTANCE * after["label"])
    return bool(liftgate.evaluate(after, reference=before, explain="*").segments)


@cache
def _population(world):
    return world.draw(1_000_000, 0)


def top_segment(world, rows, seed):
    """Whether the planted segment is on top. If so, how far its reported and its raw ROC-AUC are from the true one."""
    table = world.draw(rows, seed)
    segments = liftgate.evaluate(table, **world.options).segments
    if not (segments and is_planted(rows_of(segments[0], table), table)):
        return False, np.nan, np.nan
    if world != PLANTED["Noise for scores"]:
        return True, np.nan, np.nan
    raw, true = (
        roc_auc_score(*own.loc[rows_of(segments[0], own), ["label", "score"]].to_numpy().T)
        for own in (table, _population(world))
    )
    return True, segments[0].metrics["roc_auc"].value - true, raw - true


def report_segments(runs):
    write("## Segments", "The share of runs that report any segment where there is none. The target is 5%.")
    print_header("Table", "2,000 rows", "10,000", "200,000")
    sizes, rates = ((2000, runs), (10_000, runs), (200_000, runs // 10)), []
    trials = {name: (reports_a_segment, world) for name, world in NO_SEGMENT.items()}
    for name, (trial, *world) in (trials | {"A fall that is spread evenly": (reports_a_fall,)}).items():
        own = [each(trial, size, *world, rows).mean() for rows, size in sizes]
        print_row(name, *(f"{rate:.1%}" for rate in own))
        rates += own
    write(
        "### Finding one",
        "The share of runs in which a segment of 3% of the rows, planted in two columns, is on top. It counts if the "
        "reported rows and the planted ones share half of those in either. The targets for noise are 60% and 95%.",
    )
    print_header("In the segment", *(f"{rows:,} rows" for rows in TARGETS))
    found = {}
    for name, world in PLANTED.items():
        own = [each(top_segment, runs // 4 if found else runs, world, rows) for rows in TARGETS]
        print_row(name, *(f"{one[:, 0].mean():.0%}" for one in own))
        found[name] = own
    noise = found["Noise for scores"]
    reported, raw = ([f"{np.nanmean(one[:, column]):+.3f}" for one in noise] for column in (1, 2))
    write(
        "### Its figures",
        f"Luck helps the search, so the raw ROC-AUC of the noisy segment is off by {raw[0]} on average at 10,000 rows, "
        f"and {raw[1]} at 25,000. The reported one is off by {reported[0]} and {reported[1]}.",
    )
    on_top = {
        f"on top at {rows:,}": own[:, 0].mean() >= TARGETS[rows]
        for rows, own in zip(TARGETS, noise, strict=True)
    }
    return {"false segments": max(rates) <= 0.05, **on_top}


def drift_of(world, rows, change, seed, **options):
    before, after = world.draw(rows, seed), world.draw(rows, seed + 10**6).drop(columns="label")
    if change:
        CHANGES[change](after, np.random.default_rng(seed))
    return liftgate.evaluate(after, reference=before, cutoff=0.2, **world.options, **options)


def _shift(table, _rng):
    table["n0"] += 0.5


def _lose(table, rng):
    table.loc[rng.random(len(table)) < 0.05, "n0"] = np.nan


def _add_category(table, rng):
    table["c0"] = np.where(rng.random(len(table)) < 0.05, "new", table["c0"])


def _favour_category(table, rng):
    table.loc[rng.random(len(table)) < 0.2, "c0"] = "v0"


CHANGES = {
    "A shift of half a standard deviation": _shift,
    "5% go missing": _lose,
    "A new category takes 5%": _add_category,
    "One of three categories gains 13 points": _favour_category,
}
SHIFT = next(iter(CHANGES))
SHIFT_DISTANCE = 2 * special.ndtr(0.25) - 1


def flags_any(world, rows, seed):
    return any(one.moved for one in drift_of(world, rows, None, seed).drift.values())


def flags_changed(change, rows, seed):
    drift = drift_of(World(), rows, change, seed).drift
    return drift["n0"].moved or drift["c0"].moved


def meets_ceiling(ceiling, rows, seed):
    """On a shift whose true distance is known."""
    return drift_of(World(), rows, SHIFT, seed, max_drift=ceiling).rules[-1].status == "pass"


def report_drift(runs):
    write(
        "## Drift",
        "The share of runs that flag anything when nothing has drifted, by the rows on each side. The target is 5%.",
    )
    sizes = {500: runs, 1000: runs, 10_000: runs // 2, 100_000: runs // 10, 1_000_000: runs // 40}
    print_header("Table", *(f"{rows:,}" for rows in sizes))
    rates = []
    for name in (
        "Nothing varies",
        "Skewed, tied and missing values, and rare categories",
        "Weights",
        "Clusters of 20 rows",
    ):
        own = [each(flags_any, size, NO_SEGMENT[name], rows).mean() for rows, size in sizes.items()]
        print_row(name, *(f"{rate:.1%}" for rate in own))
        rates += own
    write(
        "### Finding it",
        "The share of runs that flag the one column that changed. The target for the shift is 95% at 1,000 rows.",
    )
    print_header("Change", "500", "1,000", "10,000")
    found = {}
    for change in CHANGES:
        found[change] = [each(flags_changed, runs // 2, change, rows).mean() for rows in (500, 1000, 10_000)]
        print_row(change, *(f"{rate:.0%}" for rate in found[change]))
    write(
        "### The ceiling",
        f"The share of runs that pass `max_drift` after that shift, whose true distance is {SHIFT_DISTANCE:.3f}.",
    )
    print_header("Ceiling", "500", "1,000", "10,000")
    passes = {}
    for ceiling in (0.197, 0.3):
        passes[ceiling] = [
            each(meets_ceiling, runs // 2, ceiling, rows).mean() for rows in (500, 1000, 10_000)
        ]
        print_row(
            f"{ceiling}, which should {'pass' if ceiling > SHIFT_DISTANCE else 'not'}",
            *(f"{rate:.1%}" for rate in passes[ceiling]),
        )
    return {
        "false drift": max(rates) <= 0.05,
        "a shift": found[SHIFT][1] >= 0.95,
        "the ceiling": max(passes[0.197]) <= 0.05,
    }


def estimate_of(narrowing, rows, seed):
    """Whether the interval holds what the labels show, the error, and whether a drop is warned of."""
    world = World(is_fitted=True)
    before, after = world.draw(20_000, seed), world.draw(rows, seed + 10**6)[["score"]]
    rng, log_odds = np.random.default_rng(seed), special.logit(after["score"])
    after["score"] = special.expit(log_odds.mean() + (log_odds - log_odds.mean()) * narrowing)
    # The scores mean what they did: this undoes the scale on which the table writes them.
    effects = (special.logit(after["score"]) - special.logit(0.05)) / DISTANCE + DISTANCE / 2
    labels = rng.random(rows) < special.expit(effects + special.logit(0.05) - 1.05)
    result = liftgate.evaluate(after, reference=before[["label", "score"]])
    area, actual = result.estimated["roc_auc"], roc_auc_score(labels, after["score"])
    is_warned = any(finding.code == "estimated_drop" for finding in result.findings)
    return area.low <= actual <= area.high, area.value - actual, is_warned


def mix_share(is_mix, rows, seed):
    """A fall that is all a change in the mix toward a weak category, or all the model doing worse."""
    tables = []
    for side in (0, 1):
        table, rng = World().draw(rows, seed + side * 10**6), np.random.default_rng(seed + side)
        if side:
            table.loc[rng.random(rows) < 0.4, "c0" if is_mix else "c1"] = "v0"
        is_noise = (table["c0"] == "v0") if is_mix else rng.random(rows) < 0.3 * side
        tables.append(table.assign(score=np.where(is_noise, rng.permutation(table["score"]), table["score"])))
    mix = liftgate.evaluate(tables[1], reference=tables[0], explain=["c0", "c1", "n0"]).mix
    return np.nan if mix is None else mix.share


def report_estimates(runs):
    write(
        "## Estimates without labels",
        "The reference has 20,000 rows, and the scores keep their meaning. In the second case the rows get harder, "
        "and the true ROC-AUC falls from about 0.87 to 0.80.",
    )
    print_header("Rows", "Size", "The 95% interval holds the truth", "Mean error", "A drop is warned of")
    covered = []
    for name, narrowing in (("As before", 1), ("Harder", 0.7)):
        for rows in (2000, 20_000):
            own = each(estimate_of, runs, narrowing, rows).mean(axis=0)
            print_row(name, f"{rows:,}", f"{own[0]:.0%}", f"{own[1]:+.3f}", f"{own[2]:.1%}")
            covered.append(own[0])
    of_mix, of_model = (np.nanmedian(each(mix_share, runs // 4, is_mix, 20_000)) for is_mix in (True, False))
    write(
        "## The split of a fall",
        f"On 20,000 rows a side, a fall that is all a change of mix is put down to it by a median of {of_mix:.0%}. "
        f"For one that is all the model's, while an unrelated column drifts, that is {of_model:.0%}.",
    )
    return {"the estimate's interval": min(covered) >= 0.9}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200, help="simulated tables in most cells")
    runs = parser.parse_args().runs
    write(
        "# How often the explanations are wrong",
        "`python benchmarks/simulate_explain.py > docs/explain-simulation.md` writes this page. It is seeded, with "
        f"other seeds than those on which the thresholds were set. Most cells draw {runs} tables, so a rate of 5% "
        f"has a standard error of {np.sqrt(0.05 * 0.95 / runs):.1%}. "
        "Those of power draw a half or a quarter as many, those of "
        "100,000 rows or more a tenth, and those of a million a fortieth.",
        "A table has 14 columns of numbers and 6 of categories, 5% positives, and a ROC-AUC of 0.86. "
        "[Speed](speed.md#segments-and-drift) sets other tools beside these.",
    )
    return missed(report_segments(runs) | report_drift(runs) | report_estimates(runs))


if __name__ == "__main__":
    sys.exit(main())
