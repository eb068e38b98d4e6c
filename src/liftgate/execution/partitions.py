"""Rows in partitions, which is all that reading and the statistics know of where their rows are.

On one machine there is a single partition. `DaskPartitions` replaces the methods that call functions.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any, cast

Calls = list[tuple[Any, ...]]


@dataclass(frozen=True, repr=False)
class Partitions[Partition]:
    """A value for each partition of the rows.

    The methods that take a function pass it a partition and then `arguments`. An argument that is itself
    Partitions gives each call its own partition; any other goes whole to every call.
    """

    items: Sequence[Any]

    def collect[Outcome](self, function: Callable[..., Outcome], *arguments: Any) -> list[Outcome]:
        """Call `function` on every partition and return the results to the client. They must be small."""
        return self._fetch(function, self._calls(arguments))

    def map[Outcome](self, function: Callable[..., Outcome], *arguments: Any) -> "Partitions[Outcome]":
        """Call `function` on every partition, and leave each result where its partition is."""
        return self.with_items(self._keep(function, self._calls(arguments)))

    def flat_map[Outcome](
        self, function: Callable[..., Outcome], keys: Sequence[Any], *arguments: Any
    ) -> "Partitions[Outcome]":
        """As `map`, once for each key: all the results of the first partition come first. The key is passed last."""
        calls = [(*call, key) for call in self._calls(arguments) for key in keys]
        return self.with_items(self._keep(function, calls))

    def coalesce[Outcome](
        self, function: Callable[..., Outcome], groups: Iterable[Iterable[int]]
    ) -> "Partitions[Outcome]":
        """Make one partition of each group, by calling `function` on all the partitions at the group's places."""
        calls = [tuple(self.items[place] for place in group) for group in groups]
        return self.with_items(self._keep(function, calls))

    def select(self, places: Iterable[int]) -> "Partitions[Partition]":
        return self.with_items([self.items[place] for place in places])

    def with_items(self, items: list[Any]) -> "Partitions[Any]":
        return replace(self, items=items)

    def concurrently[Outcome](self, function: Callable[[Any], Outcome], jobs: Iterable[Any]) -> list[Outcome]:
        """Call `function` on each job, in the client. On Dask the calls overlap, since each waits for workers."""
        return list(map(function, jobs))

    @property
    def local(self) -> Partition:
        """The single partition of one machine. An option that needs it belongs in `NOT_DISTRIBUTED`."""
        [partition] = self.items
        return cast(Partition, partition)

    def __len__(self) -> int:
        return len(self.items)

    def _keep(self, function: Callable[..., Any], calls: Calls) -> list[Any]:
        """Make the calls, and leave their results where they were made."""
        return [function(*call) for call in calls]

    def _fetch(self, function: Callable[..., Any], calls: Calls) -> list[Any]:
        return self._keep(function, calls)

    def _calls(self, arguments: tuple[Any, ...]) -> Calls:
        columns = (one.items if isinstance(one, Partitions) else repeat(one, len(self)) for one in arguments)
        return list(zip(self.items, *columns, strict=True))


def pack_in_order(sizes: Iterable[float], limit: float) -> list[list[int]]:
    """The places of the sizes that are not 0, in runs that add up to no more than `limit` unless one alone does."""
    runs: list[list[int]] = []
    room = 0.0
    for place, size in enumerate(sizes):
        if size > room:
            runs.append([])
            room = limit
        if size:
            runs[-1].append(place)
            room = max(room - size, 0)
    return runs
