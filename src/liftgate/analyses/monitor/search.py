"""Searching a timeline for falls."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from liftgate.analyses.monitor.timeline import Timeline
from liftgate.history.periods import Series
from liftgate.statistics.arrays import Places
from liftgate.statistics.monitoring import budget
from liftgate.statistics.monitoring.episodes import Episode, find_episodes, reference_periods
from liftgate.statistics.monitoring.noise import pooled
from liftgate.statistics.monitoring.packed import Reference
from liftgate.statistics.monitoring.watched import WATCHED


@dataclass(frozen=True, repr=False)
class Search:
    timeline: Timeline
    reference: Reference
    episodes: list[Episode]
    """Each has the place of its series in the timeline."""

    @property
    def shared_reference(self) -> Places:
        """The reference's periods, less those of any fall on all the rows."""
        overall = [one for one in self.episodes if self.timeline.series[one.series].is_overall]
        return reference_periods(np.ones(len(self.timeline.periods), bool), self.reference, overall)

    def reference_value(self, series: Series) -> float:
        """NaN if the series has no rows."""
        return self.in_reference(series)[0]

    def in_reference(self, series: Series) -> tuple[float, float]:
        """Its value, and the size behind that."""
        every = self.timeline.of(slice(None), series)
        own = [one for one in self.episodes if self.timeline.series[one.series] == series]
        value, size = pooled(every.take(reference_periods(every.size > 0, self.reference, own)))
        return float(value), float(size)


def search(timeline: Timeline, reference: Reference) -> Search:
    tiers = [budget.OVERALL if series.is_overall else budget.PART for series in timeline.series]
    tiers[:1] = [budget.LEADING]
    days = np.array([(end - start) / timedelta(1) for start, end in timeline.periods])
    episodes = []
    chance = budget.chances(timeline.summary.size > 0, tiers, days) if timeline.periods else np.empty(0)
    for figure in WATCHED.values():
        if places := [place for place, one in enumerate(timeline.series) if one.metric == figure.name]:
            found = find_episodes(
                timeline.summary.take(np.s_[:, places]), figure, reference, chance[:, places]
            )
            episodes += [episode._replace(series=places[episode.series]) for episode in found]
    return Search(timeline, reference, episodes)
