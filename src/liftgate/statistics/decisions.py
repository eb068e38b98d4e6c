"""Which rows count as flagged. Nothing here looks at which cutoff would score best."""

import bisect

import numpy as np

from liftgate.errors import InputError
from liftgate.schemas.options import Options
from liftgate.schemas.result import Decisions
from liftgate.statistics.tally import Counts, Ranking, count_at
from liftgate.text import rough_percent

# Under this share, 0.5 flags almost nothing for a calibrated model. It is apart from the option that
# picks the leading curve, so that a choice of picture cannot change a verdict.
_RARE = 0.2
ASSUMED = ("half", "as_many_as_positives")


def score_range(ranking: Ranking) -> tuple[float, float]:
    sides = [scores for scores in (ranking.positives, ranking.negatives) if len(scores)]
    return min(float(scores[0]) for scores in sides), max(float(scores[-1]) for scores in sides)


def has_two_values(ranking: Ranking) -> bool:
    least, most = score_range(ranking)
    return least < most and _just_above(ranking, least) == most


def decide(ranking: Ranking | None, saved: Counts | None, options: Options) -> tuple[Counts, Decisions]:
    """The confusion matrix, from the options, else the saved predictions, else an assumed cutoff."""
    is_explicit = options.cutoff is not None or options.flag_rate is not None
    if saved and not is_explicit:
        return saved, Decisions(source="prediction", reason="Flags are the model's own predictions.")
    if ranking is None:
        raise InputError("--cutoff and --flag-rate need scores. Name their column with --score.")

    sign = -1 if options.lower_is_positive else 1
    source, cutoff, why = _choose_cutoff(ranking, options, sign)
    shown = sign * cutoff + 0.0
    reason = f"Rows are flagged at a score of {shown:.6g} or {'less' if sign < 0 else 'more'}, {why}."
    decisions = Decisions.model_validate({"source": source, "cutoff": shown, "reason": reason})
    return count_at(ranking, cutoff), decisions


def _choose_cutoff(ranking: Ranking, options: Options, sign: int) -> tuple[str, float, str]:
    if options.cutoff is not None:
        return "cutoff", sign * options.cutoff, "the cutoff that was given"
    if options.flag_rate is not None:
        why = f"the nearest that the scores come to flagging {rough_percent(options.flag_rate)} of rows"
        return "flag_rate", _cutoff_flagging(ranking, options.flag_rate * ranking.rows), why
    least, most = score_range(ranking)
    if has_two_values(ranking):
        return "two_values", most, "one of the only two values that it takes"
    rarer = min(ranking.totals) / ranking.rows
    if rarer >= _RARE and 0 <= sign * least <= 1 and 0 <= sign * most <= 1:
        return "half", sign * 0.5, "assumed because no cutoff was given"
    why = "assumed because it flags about as many rows as there are positives"
    return "as_many_as_positives", _cutoff_flagging(ranking, ranking.totals[0]), why


def _cutoff_flagging(ranking: Ranking, wanted: float) -> float:
    """The score that flags the nearest to `wanted` rows without splitting a tie.

    Flagging nothing or everything says nothing about a model, so neither is chosen while there is a choice.
    """

    def flagged(score: float) -> float:
        return float(count_at(ranking, score).flagged)

    least, most = score_range(ranking)
    candidates = {most, _just_above(ranking, least)}
    for scores in (ranking.positives, ranking.negatives):
        first_within = bisect.bisect_left(scores, True, key=lambda score: flagged(score) <= wanted)
        candidates.update(float(score) for score in scores[max(first_within - 1, 0) : first_within + 1])
    return min(candidates - {least} or candidates, key=lambda score: (abs(flagged(score) - wanted), -score))


def _just_above(ranking: Ranking, score: float) -> float:
    """The next higher score, or the same one if there is none."""
    rests = (
        scores[np.searchsorted(scores, scores.dtype.type(score), side="right") :]
        for scores in (ranking.positives, ranking.negatives)
    )
    return min((float(rest[0]) for rest in rests if len(rest)), default=score)
