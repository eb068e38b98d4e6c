"""From episodes to alarms, the gravest first."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from liftgate.analyses.monitor.search import Search
from liftgate.dataset.groupings import CROSS
from liftgate.history.periods import Series
from liftgate.schemas.result import Alarm
from liftgate.statistics.intervals import clopper_pearson
from liftgate.statistics.monitoring.episodes import Episode
from liftgate.statistics.monitoring.noise import pooled
from liftgate.statistics.monitoring.watched import WATCHED

# A slice leads the report if it has lost this many times as much as all the rows, and is most of their fall.
_STANDS_OUT = 1.5


class Fall(NamedTuple):
    series: Series
    episode: Episode
    alarm: Alarm

    @property
    def gravity(self) -> float:
        """The share lost. More false positives count half, since one class's lost rows are the others' false ones."""
        figure = WATCHED[self.series.metric]
        return figure.share_lost(self.alarm.before, self.alarm.after) / (1 if figure.higher_is_better else 2)


def describe(episode: Episode, found: Search, tail: float) -> Fall:
    timeline, latest = found.timeline, episode.latest
    series = timeline.series[episode.series]
    _, size = pooled(timeline.of(latest.periods, series))
    low, high = clopper_pearson(latest.value * float(size), float(size), tail)
    alarm = Alarm(
        **subject_of(series),
        since=timeline.name(episode.periods.start),
        raised=timeline.name(episode.raised),
        before=episode.before,
        after=episode.worst.value,
        latest=latest.value,
        low=low,
        high=high,
        explains=_share_explained(episode, found) if series.column else None,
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


def _share_explained(episode: Episode, found: Search) -> float | None:
    """The slice's fall times its share of the rows, over the overall fall. None if that is too small to share out.

    For a rate that is exact. For ROC-AUC it is so when the slice's negatives score as the others do.
    """
    timeline, worst = found.timeline, episode.worst
    series = timeline.series[episode.series]
    figure, overall = WATCHED[series.metric], Series(series.metric)
    before = np.array(found.reference_value(overall))
    overall_fall = figure.fall(before, pooled(timeline.of(worst.periods, overall))[0])
    if not overall_fall > figure.least_fall(before) / 4:
        return None
    own, every = (timeline.of(worst.periods, one).size.sum() for one in (series, overall))
    return min(float(own / every * figure.fall(episode.before, worst.value) / overall_fall), 1)


def by_place(falls: list[Fall]) -> list[list[Fall]]:
    """The falls of each slice or class, and those of all the rows, with the gravest first at both levels."""
    places = defaultdict(list)
    for fall in sorted(falls, key=lambda fall: -fall.gravity):
        places[fall.series[1:]].append(fall)
    overall = {fall.series.metric: fall.gravity for fall in falls if fall.series.is_overall}

    def rank(own: list[Fall]) -> int:
        if own[0].series.is_overall:
            return 1
        stands_out = any(
            fall.gravity > _STANDS_OUT * overall.get(fall.series.metric, 0)
            and (fall.series.of_class or (fall.alarm.explains or 0) >= 0.5)
            for fall in own
        )
        return 0 if stands_out else 2

    return sorted(places.values(), key=rank)
