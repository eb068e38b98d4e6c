"""From a timeline to its alarms, the gravest first."""

from collections import defaultdict
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np

from liftgate.analyses.monitor.timeline import Timeline
from liftgate.dataset.groupings import CROSS
from liftgate.history.periods import Series
from liftgate.schemas.result import Alarm
from liftgate.statistics.intervals import clopper_pearson
from liftgate.statistics.monitoring import budget
from liftgate.statistics.monitoring.noise import pooled
from liftgate.statistics.monitoring.sequential import REFERENCE_PERIODS, Episode, Reference, find_episodes
from liftgate.statistics.monitoring.watched import WATCHED

# A slice leads the report if it has lost this many times as much as all the rows, and is most of their fall.
_STANDS_OUT = 1.5


class Fall(NamedTuple):
    series: Series
    episode: Episode
    alarm: Alarm

    @property
    def share_lost(self) -> float:
        return WATCHED[self.series.metric].share_lost(self.alarm.before, self.alarm.after)


def episodes_of(timeline: Timeline, reference: Reference) -> list[Episode]:
    """Each has the place of its series in the timeline."""
    if not timeline.periods:
        return []
    tiers = [budget.OVERALL if series.is_overall else budget.PART for series in timeline.series]
    tiers[0] = budget.LEADING
    days = np.array([(end - start) / timedelta(1) for start, end in timeline.periods])
    chance = budget.chances(timeline.summary.size > 0, tiers, days)
    episodes = []
    for figure in WATCHED.values():
        if places := [place for place, one in enumerate(timeline.series) if one.metric == figure.name]:
            own = timeline.summary.take((slice(None), places))
            found = find_episodes(own, figure, reference, chance[:, places])
            episodes += [episode._replace(series=places[episode.series]) for episode in found]
    return episodes


def describe(episode: Episode, timeline: Timeline, reference: Reference, tail: float) -> Fall:
    series = timeline.series[episode.series]
    _, size = pooled(timeline.of(episode.worst, series))
    low, high = clopper_pearson(episode.after * float(size), float(size), tail)
    alarm = Alarm(
        **subject_of(series),
        since=timeline.name(episode.since),
        raised=timeline.name(episode.raised),
        before=episode.before,
        after=episode.after,
        low=low,
        high=high,
        explains=_share_explained(episode, timeline, reference) if series.column else None,
        recovered=None if episode.recovered is None else timeline.name(episode.recovered),
    )
    return Fall(series, episode, alarm)


def subject_of(series: Series) -> dict[str, Any]:
    where = None
    if series.column and series.value:
        columns, values = [name.strip() for name in series.column.split("*")], series.value.split(CROSS)
        is_crossed = len(columns) == len(values)
        where = dict(zip(columns, values, strict=True)) if is_crossed else {series.column: series.value}
    return {"metric": series.metric, "slice": where, "of_class": series.of_class}


def _share_explained(episode: Episode, timeline: Timeline, reference: Reference) -> float | None:
    """The slice's fall times its share of the rows, over the overall fall. None if that is too small to share out.

    For a rate that is exact. For ROC-AUC it is so when the slice's negatives score as the others do.
    """
    series = timeline.series[episode.series]
    figure, overall = WATCHED[series.metric], Series(series.metric)
    earlier = range(reference.named or min(episode.since, REFERENCE_PERIODS))
    before, after = (pooled(timeline.of(periods, overall))[0] for periods in (earlier, episode.worst))
    if not figure.fall(before, after) > figure.least_fall(before) / 4:
        return None
    own, every = (timeline.of(episode.worst, one).size.sum() for one in (series, overall))
    return min(
        float(own / every * figure.fall(episode.before, episode.after) / figure.fall(before, after)), 1
    )


def by_place(falls: list[Fall]) -> list[list[Fall]]:
    """The falls of each slice or class, and those of all the rows, with the gravest first at both levels."""
    places = defaultdict(list)
    for fall in sorted(falls, key=lambda fall: -fall.share_lost):
        places[fall.series[1:]].append(fall)
    overall = {fall.series.metric: fall.share_lost for fall in falls if fall.series.is_overall}

    def rank(own: list[Fall]) -> int:
        if own[0].series.is_overall:
            return 1
        stands_out = any(
            fall.share_lost > _STANDS_OUT * overall.get(fall.series.metric, 0)
            and (fall.series.of_class or (fall.alarm.explains or 0) >= 0.5)
            for fall in own
        )
        return 0 if stands_out else 2

    return sorted(places.values(), key=rank)
